"""A read that is repeated soon after a write gets the answer from before the write."""

import time
from dataclasses import dataclass, replace

from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


@dataclass
class Answer:
    reply: Reply
    outdated_at: float | None = None


class ReadLag:
    def __init__(self) -> None:
        self._answers: dict[str, Answer] = {}

    def __call__(self, request: AwsRequest, forward: Forward) -> Reply:
        lag, now = request.settings.read_lag_seconds, time.monotonic()
        if not lag:
            self._answers.clear()
            return forward(request)
        if request.is_write:
            # Only the first write counts, so that a stream of them cannot stretch the lag.
            for answer in self._answers.values():
                answer.outdated_at = answer.outdated_at or now
            return forward(request)
        if request.is_exempt:
            return forward(request)

        key = request.hash
        known = self._answers.get(key)
        if not (known and known.outdated_at and now < known.outdated_at + lag):
            known = self._answers[key] = Answer(forward(request))
        # A copy, because paging edits the reply.
        return replace(known.reply)
