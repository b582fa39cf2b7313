"""Answers that moto cannot give, such as a newer value or another account's resource."""

import re

from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def rewrites(request: AwsRequest, forward: Forward) -> Reply:
    reply = forward(request)
    for action, pattern, replacement in request.settings.rewrites:
        if action == request.action:
            reply.body = re.sub(pattern.encode(), replacement.encode(), reply.body)
    return reply
