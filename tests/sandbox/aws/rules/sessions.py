"""An assumed role's keys are those of a caller in the role's account."""

import itertools
from datetime import UTC, datetime, timedelta

from sandbox.accounts import Caller
from sandbox.aws.documents import editing
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


class Sessions:
    def __init__(self) -> None:
        self._numbers = itertools.count(1)

    def __call__(self, request: AwsRequest, forward: Forward) -> Reply:
        reply = forward(request)
        if request.action not in ("AssumeRole", "AssumeRoleWithWebIdentity") or not reply.ok:
            return reply
        caller = Caller(f"session{next(self._numbers)}", request.params["RoleArn"].split(":")[4])
        expiry = datetime.now(UTC) + timedelta(seconds=request.settings.session_seconds)
        values = {"AccessKeyId": str(caller), "Expiration": f"{expiry:%Y-%m-%dT%H:%M:%SZ}"}
        with editing(reply) as root:
            for element in root.iter():
                element.text = values.get(element.tag, element.text)
        return reply
