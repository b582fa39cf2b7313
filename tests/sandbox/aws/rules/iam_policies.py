"""IAM parses a policy whose `Statement` is one object only if `Version` comes first."""

import json
from contextlib import suppress

from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def iam_policies(request: AwsRequest, forward: Forward) -> Reply:
    if request.service == "iam" and request.action != "UpdateAssumeRolePolicy":
        # moto has the right error for what is not JSON.
        with suppress(ValueError):
            policy = json.loads(request.params.get("PolicyDocument", "{}"))
            is_single = isinstance(policy.get("Statement"), dict)
            if is_single and "Version" in list(policy)[1:]:
                message = "The policy failed legacy parsing"
                return failure(request, "MalformedPolicyDocument", message)
    return forward(request)
