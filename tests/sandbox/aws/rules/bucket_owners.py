"""Bucket names are shared by all accounts, and ExpectedBucketOwner is checked."""

from sandbox.aws import backends
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def bucket_owners(request: AwsRequest, forward: Forward) -> Reply:
    is_regional = request.bucket.endswith(f"-{request.account_id}-{request.region}-an")
    has_header = request.headers.get("x-amz-bucket-namespace") == "account-regional"
    if request.action == "CreateBucket" and is_regional and not has_header:
        return failure(request, "MissingNamespaceHeader", "This name needs the namespace header.")
    owner = backends.bucket_owner(request.bucket)
    if owner is None:
        return forward(request)
    is_foreign = owner != request.account_id
    if request.action == "CreateBucket":
        if is_foreign:
            return failure(request, "BucketAlreadyExists", "The bucket name is not available.", 409)
    elif is_foreign or request.headers.get("x-amz-expected-bucket-owner", owner) != owner:
        return failure(request, "AccessDenied", "Access Denied", 403)
    return forward(request)
