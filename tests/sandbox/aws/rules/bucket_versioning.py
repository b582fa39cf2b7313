"""Replication and object lock depend on versioning."""

from sandbox.aws import backends
from sandbox.aws.documents import parse_xml
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def bucket_versioning(request: AwsRequest, forward: Forward) -> Reply:
    bucket = backends.bucket(request.bucket)
    if bucket and request.action == "PutBucketReplication":
        arns = [element.text or "" for element in parse_xml(request.body).iter("Bucket")]
        for name in [request.bucket, *(arn.rpartition(":")[2] for arn in arns)]:
            if not getattr(backends.bucket(name), "is_versioned", False):
                return failure(request, "InvalidRequest", f"{name} must have versioning enabled.")
    if bucket and request.action == "PutBucketVersioning":
        is_needed = bucket.object_lock_enabled or getattr(bucket, "replication", None)
        if is_needed and parse_xml(request.body).findtext("Status") == "Suspended":
            message = "Replication or Object Lock is configured, so versioning cannot be changed."
            return failure(request, "InvalidBucketState", message, 409)
    return forward(request)
