"""S3 Control's view of a bucket's tags, which Terraform reads in the benchmark."""

from urllib.parse import unquote
from xml.sax.saxutils import escape

from sandbox.aws import backends
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def bucket_control(request: AwsRequest, forward: Forward) -> Reply:
    if (request.service, request.action) != ("s3", "ListTagsForResource"):
        return forward(request)
    tags = backends.bucket_tags(request.account_id, unquote(request.path).rpartition(":")[2])
    members = "".join(
        f"<Tag><Key>{escape(key)}</Key><Value>{escape(value)}</Value></Tag>"
        for key, value in tags.items()
    )
    body = f"<ListTagsForResourceResult><Tags>{members}</Tags></ListTagsForResourceResult>"
    return Reply(200, body.encode(), {"content-type": "text/xml"})
