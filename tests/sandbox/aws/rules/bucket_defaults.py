"""What a new bucket starts with."""

from sandbox.aws import backends
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

PUBLIC_ACCESS = (
    "BlockPublicAcls",
    "IgnorePublicAcls",
    "BlockPublicPolicy",
    "RestrictPublicBuckets",
)


def bucket_defaults(request: AwsRequest, forward: Forward) -> Reply:
    reply = forward(request)
    is_new = request.action == "CreateBucket" and bool(reply.created)
    if is_new or (request.action == "DeleteBucketEncryption" and reply.ok):
        rule = {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}
        backends.s3(request.account_id).put_bucket_encryption(request.bucket, {"Rule": rule})
    if is_new:
        s3 = backends.s3(request.account_id)
        s3.put_public_access_block(request.bucket, dict.fromkeys(PUBLIC_ACCESS, "true"))
        ownership = request.headers.get("x-amz-object-ownership", "BucketOwnerEnforced")
        s3.put_bucket_ownership_controls(request.bucket, ownership)
    return reply
