"""SQS's long polls. moto would wait for a message while holding the lock that a sender needs."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from sandbox.aws.request import AwsRequest
from sandbox.web import Reply

SENDING = ("SendMessage", "SendMessageBatch", "PutEvents")
# A message also comes back when its visibility timeout ends, which no call announces.
RECHECK_SECONDS = 2


class LongPolls:
    def __init__(self) -> None:
        self._sent = threading.Condition()
        self._sendings = 0

    def deliver(self, request: AwsRequest, forward: Callable[[AwsRequest], Reply]) -> Reply:
        if request.action == "ReceiveMessage":
            return self._poll(request, forward)
        reply = forward(request)
        if request.action in SENDING:
            with self._sent:
                self._sendings += 1
                self._sent.notify_all()
        return reply

    def _poll(self, request: AwsRequest, forward: Callable[[AwsRequest], Reply]) -> Reply:
        parameters = json.loads(request.body)
        deadline = time.monotonic() + parameters.get("WaitTimeSeconds", 0)
        at_once = replace(request, body=json.dumps(parameters | {"WaitTimeSeconds": 0}).encode())
        while True:
            sendings = self._sendings
            reply, left = forward(at_once), deadline - time.monotonic()
            if left <= 0 or not reply.ok or json.loads(reply.body).get("Messages"):
                return reply
            with self._sent:
                if sendings == self._sendings:
                    self._sent.wait(min(left, RECHECK_SECONDS))
