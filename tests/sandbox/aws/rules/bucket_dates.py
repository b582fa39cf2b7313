"""Outside us-east-1, a bucket's creation date is the time of its last change."""

from datetime import UTC, datetime

from sandbox.aws import backends
from sandbox.aws.documents import editing
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def bucket_dates(request: AwsRequest, forward: Forward) -> Reply:
    reply = forward(request)
    if request.service != "s3" or request.region == "us-east-1" or not reply.ok:
        return reply
    if request.action.startswith("PutBucket"):
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        backends.bucket(request.bucket).changed_at = now.replace("+00:00", "Z")
    if request.action == "ListBuckets":
        with editing(reply) as root:
            for listed in root.iterfind(".//Bucket"):
                bucket = backends.bucket(listed.findtext("Name", ""))
                for date in listed.iterfind("CreationDate"):
                    date.text = getattr(bucket, "changed_at", date.text)
    return reply
