"""Bucket tags given at create, and `aws:` tags that no caller can change."""

from sandbox.aws import backends
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.errors import BadRequest
from sandbox.web import Reply


def bucket_tags(request: AwsRequest, forward: Forward) -> Reply:
    if request.action == "CreateBucket":
        reply = forward(request)
        if reply.created:
            # Also with no tags: moto would bring back those of an earlier bucket of this name.
            backends.s3(request.account_id).put_bucket_tagging(request.bucket, request.tags())
        return reply

    is_tag_write = request.action in ("PutBucketTagging", "DeleteBucketTagging")
    if not is_tag_write or backends.bucket_owner(request.bucket) is None:
        return forward(request)
    present = _system_tags(backends.bucket_tags(request.account_id, request.bucket))
    if not present:
        return forward(request)
    wanted = request.tags()
    if request.action == "PutBucketTagging" and _system_tags(wanted) != present:
        return failure(request, "InvalidTag", "System tags cannot be removed by requester")
    # Not forwarded, because moto refuses every `aws:` key.
    backends.s3(request.account_id).put_bucket_tagging(request.bucket, wanted | present)
    return Reply(204)


def _system_tags(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if key.startswith("aws:")}


def plant_tags(account_id: str, bucket: str, tags: dict[str, str]) -> dict[str, str]:
    """Adds tags as an AWS service such as CloudFormation would, and gives all of them."""
    if backends.bucket_owner(bucket) != account_id:
        raise BadRequest(f"the account has no bucket {bucket}")
    merged = backends.bucket_tags(account_id, bucket) | tags
    backends.s3(account_id).put_bucket_tagging(bucket, merged)
    return merged
