"""Calls that wait until a test releases or discards them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sandbox.errors import BadRequest
from sandbox.record import Call


@dataclass
class Hold:
    call: Call
    released: bool = False
    decided: threading.Event = field(default_factory=threading.Event)
    finished: threading.Event = field(default_factory=threading.Event)


class Holds:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._holds: dict[int, Hold] = {}

    @contextmanager
    def holding(self, call: Call) -> Iterator[bool]:
        """Blocks, then tells whether to deliver. `decide` returns once the block is left."""
        hold = Hold(call)
        with self._changed:
            call.outcome = "held"
            self._holds[call.seq] = hold
            self._changed.notify_all()
        hold.decided.wait()
        try:
            yield hold.released
        finally:
            hold.finished.set()

    def calls(self, at_least: int = 0, wait_seconds: float = 0) -> list[Call]:
        with self._changed:
            self._changed.wait_for(lambda: len(self._holds) >= at_least, wait_seconds)
            return [self._holds[seq].call for seq in sorted(self._holds)]

    def decide(self, seq: int | None, release: bool) -> list[Call]:
        """Ends one hold, or all of them in their order of arrival."""
        with self._changed:
            if seq is not None and seq not in self._holds:
                raise BadRequest(f"call {seq} is not held")
            chosen = sorted(self._holds) if seq is None else [seq]
            holds = [self._holds.pop(number) for number in chosen]
        for hold in holds:
            hold.released = release
            hold.decided.set()
            hold.finished.wait()
        return [hold.call for hold in holds]
