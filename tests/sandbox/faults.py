"""Which calls go wrong, and how."""

import json
import re
import threading
from dataclasses import dataclass, field

from sandbox.errors import BadRequest
from sandbox.record import Call

EFFECTS = ("failBefore", "failAfter", "dropReply", "holdBefore", "holdAfter", "deliverLate")
TOKEN = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Fault:
    effect: str = ""

    service: str | None = None
    action: str | None = None
    label: str | None = None
    resource: str | None = None
    subresource: str | None = None
    contains: str | None = None
    any_write: bool = False
    skip: int = 0
    count: int | None = 1
    for_good: bool = False

    status: int = 500
    code: str = "InternalError"
    message: str = "The sandbox injected this failure."

    matched: int = field(default=0, init=False)
    fired: int = field(default=0, init=False)
    first_hit: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.effect not in EFFECTS:
            raise BadRequest(f"effect must be one of {', '.join(EFFECTS)}")

    def matches(self, call: Call) -> bool:
        if self.for_good and self.first_hit:
            return _without_tokens(call) == self.first_hit
        for name in ("service", "action", "label", "resource", "subresource"):
            if getattr(self, name) not in (None, getattr(call, name)):
                return False
        if self.any_write and (not call.write or call.housekeeping):
            return False
        return self.contains is None or self.contains in _searchable(call)

    @property
    def is_due(self) -> bool:
        has_shots = self.for_good or self.count is None or self.fired < self.count
        return self.matched > self.skip and has_shots


def _without_tokens(call: Call) -> str:
    """What a call shares with its own retries."""
    return TOKEN.sub("", f"{call.label} {call.action} {_searchable(call)}")


def _searchable(call: Call) -> str:
    body = call.body if isinstance(call.body, str) else json.dumps(call.body, separators=(",", ":"))
    return "\n".join([call.path, *(f"{key}={value}" for key, value in call.params.items()), body])


class Faults:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._faults: list[Fault] = []

    def add(self, fault: Fault) -> None:
        with self._lock:
            self._faults.append(fault)

    def clear(self) -> None:
        with self._lock:
            self._faults.clear()

    def all(self) -> list[Fault]:
        with self._lock:
            return list(self._faults)

    def draw(self, call: Call) -> Fault | None:
        """Every matching fault counts the call, and the oldest that is due fires."""
        with self._lock:
            matching = [fault for fault in self._faults if fault.matches(call)]
            for fault in matching:
                fault.matched += 1
            due = next((fault for fault in matching if fault.is_due), None)
            if due:
                due.fired += 1
                if due.for_good:
                    due.first_hit = _without_tokens(call)
            return due
