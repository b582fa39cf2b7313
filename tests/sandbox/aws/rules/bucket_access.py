"""A public access block keeps a public policy from being put."""

import json

from sandbox.aws import backends
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def bucket_access(request: AwsRequest, forward: Forward) -> Reply:
    if request.action == "PutBucketPolicy" and _is_public(request.body):
        block = getattr(backends.bucket(request.bucket), "public_access_block", None)
        if block and str(block.block_public_policy).lower() == "true":
            message = "Public policies are blocked by the BlockPublicPolicy setting."
            return failure(request, "AccessDenied", message, 403)
    return forward(request)


def _is_public(policy: bytes) -> bool:
    statements = json.loads(policy).get("Statement", [])
    return any(
        it.get("Effect") == "Allow"
        and it.get("Principal") in ("*", {"AWS": "*"})
        and "Condition" not in it
        for it in (statements if isinstance(statements, list) else [statements])
    )
