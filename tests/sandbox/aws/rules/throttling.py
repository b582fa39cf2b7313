"""A token bucket for each action, as EC2 meters them."""

import time

from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

CODES = {"ec2": ("RequestLimitExceeded", 503), "s3": ("SlowDown", 503)}


class Throttling:
    def __init__(self) -> None:
        self._buckets: dict[tuple[str, str], tuple[float, float]] = {}

    def __call__(self, request: AwsRequest, forward: Forward) -> Reply:
        burst = request.settings.throttle_burst
        if burst is None or request.is_exempt:
            return forward(request)
        key, now = (request.region, request.action), time.monotonic()
        left, counted_at = self._buckets.get(key, (burst, now))
        left = min(burst, left + (now - counted_at) * request.settings.throttle_refill_per_second)
        if left < 1:
            code, status = CODES.get(request.service, ("Throttling", 400))
            return failure(request, code, "Request limit exceeded.", status)
        self._buckets[key] = (left - 1, now)
        return forward(request)
