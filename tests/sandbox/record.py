"""The ordered record of an account's AWS calls and Kubernetes requests."""

import hashlib
import itertools
import json
import threading
import time
from dataclasses import dataclass, field

from sandbox.web import Reply

KUBERNETES = "kubernetes"


@dataclass
class Call:
    label: str
    service: str
    action: str
    path: str
    write: bool
    params: dict[str, str]
    request_hash: str
    body: object = None

    region: str | None = None
    request_id: str | None = None
    client_token: str | None = None
    token_tag: str | None = None

    namespace: str | None = None
    resource: str | None = None
    name: str | None = None
    subresource: str | None = None
    housekeeping: bool = False

    seq: int = 0
    landed_seq: int | None = None
    seconds: float = 0
    outcome: str = "pending"
    fault: str | None = None
    status: int | None = None
    error_code: str | None = None
    created: list[str] = field(default_factory=list)
    replayed: bool = False


def request_hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


class Record:
    """Arrivals and landings share one counter, so either can be ordered against the other."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counter = itertools.count(1)
        self._started = time.monotonic()
        self._calls: list[Call] = []

    def arrived(self, call: Call) -> None:
        with self._lock:
            call.seq = next(self._counter)
            call.seconds = round(time.monotonic() - self._started, 3)
            self._calls.append(call)

    def landed(self, call: Call, reply: Reply) -> None:
        with self._lock:
            call.status, call.error_code = reply.status, reply.error_code
            call.created, call.replayed = reply.created, reply.replayed
            call.landed_seq = next(self._counter)

    def since(self, seq: int) -> list[Call]:
        with self._lock:
            return [call for call in self._calls if call.seq > seq]
