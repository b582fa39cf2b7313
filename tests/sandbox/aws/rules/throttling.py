"""A token bucket for each action, as EC2 meters them."""

import re
import time

from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

CODES = {"ec2": ("RequestLimitExceeded", 503), "s3": ("SlowDown", 503)}
# The burst and the refill a second, from EC2's guide to request throttling.
PUBLISHED = {
    r"Describe.*": (100, 20),
    r"(Create|Delete)Tags": (100, 10),
    r"(Create|Delete)Volume|CreateLaunchTemplateVersion|TerminateInstances": (100, 5),
    r"(Create|Delete)NatGateway": (10, 1),
    r"(Run|Start)Instances": (5, 2),
    r"(Create|Modify|Delete)VpcEndpoints?": (4, 0.3),
    r".*": (50, 5),
}


class Throttling:
    def __init__(self) -> None:
        self._buckets: dict[tuple[str, str], tuple[float, float]] = {}

    def __call__(self, request: AwsRequest, forward: Forward) -> Reply:
        limit = _limit(request)
        if limit is None or request.is_exempt:
            return forward(request)
        burst, refill = limit
        key, now = (request.region, request.action), time.monotonic()
        left, counted_at = self._buckets.get(key, (burst, now))
        left = min(burst, left + (now - counted_at) * refill)
        if left < 1:
            code, status = CODES.get(request.service, ("Throttling", 400))
            return failure(request, code, "Request limit exceeded.", status)
        self._buckets[key] = (left - 1, now)
        return forward(request)


def _limit(request: AwsRequest) -> tuple[float, float] | None:
    settings = request.settings
    if settings.throttle_burst is not None:
        return settings.throttle_burst, settings.throttle_refill_per_second
    if settings.published_limits and request.service == "ec2":
        return next(
            it for actions, it in PUBLISHED.items() if re.fullmatch(actions, request.action)
        )
    return None
