"""S3 Control's calls on a bucket's tags, which are the only way to edit them under ABAC."""

from urllib.parse import unquote
from xml.sax.saxutils import escape

from sandbox.aws import backends
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def bucket_control(request: AwsRequest, forward: Forward) -> Reply:
    if request.service != "s3":
        return forward(request)
    if request.action in ("ListTagsForResource", "TagResource", "UntagResource"):
        return _on_resource(request, unquote(request.path).rpartition(":")[2])
    bucket = backends.bucket(request.bucket)
    if bucket and request.action == "PutBucketAbac":
        bucket.has_abac = b"Enabled" in request.body
        return Reply(200)
    has_abac = getattr(bucket, "has_abac", False)
    if has_abac and request.action in ("PutBucketTagging", "DeleteBucketTagging"):
        message = "This bucket has attribute-based access control on. Use TagResource instead."
        return failure(request, "BadRequest", message)
    return forward(request)


def _on_resource(request: AwsRequest, bucket: str) -> Reply:
    tags = backends.bucket_tags(request.account_id, bucket)
    if request.is_write:
        tags |= request.tags()
        for key in request.repeated("tagKeys"):
            tags.pop(key, None)
        backends.s3(request.account_id).put_bucket_tagging(bucket, tags)
        return Reply(204)
    members = "".join(
        f"<Tag><Key>{escape(key)}</Key><Value>{escape(value)}</Value></Tag>"
        for key, value in tags.items()
    )
    body = f"<ListTagsForResourceResult><Tags>{members}</Tags></ListTagsForResourceResult>"
    return Reply(200, body.encode(), {"content-type": "text/xml"})
