"""Error replies in each service's own format."""

import json
from xml.sax.saxutils import escape

from sandbox.aws.request import AwsRequest
from sandbox.web import Reply


def failure(request: AwsRequest, code: str, message: str, status: int = 400) -> Reply:
    if "json" in request.headers.get("content-type", "") and request.service != "s3":
        body = json.dumps({"__type": code, "message": message})
        content_type = request.headers["content-type"]
    else:
        body = _xml(request, f"<Code>{escape(code)}</Code><Message>{escape(message)}</Message>")
        content_type = "text/xml"
    return Reply(status, body.encode(), {"content-type": content_type}, error_code=code)


def _xml(request: AwsRequest, details: str) -> str:
    if request.service == "ec2":
        errors = f"<Errors><Error>{details}</Error></Errors>"
        return f"<Response>{errors}<RequestID>{request.id}</RequestID></Response>"
    request_id = f"<RequestId>{request.id}</RequestId>"
    if request.service == "s3":
        return f"<Error>{details}{request_id}</Error>"
    return f"<ErrorResponse><Error>{details}</Error>{request_id}</ErrorResponse>"
