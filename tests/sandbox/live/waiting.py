"""Waiting, and the signals that end it.

A signal only leaves a note, which the next wait acts on. So it never cuts off a call to AWS, and
the clean-up, which does not look at the note, cannot be interrupted.
"""

import signal
import time
from collections.abc import Callable
from types import FrameType

from sandbox.live.console import say
from sandbox.live.errors import Interrupted

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


_received: list[str] = []


def catch_signals() -> None:
    def note(number: int, _frame: FrameType | None) -> None:
        _received.append(signal.Signals(number).name)
        say(f"\nGot {_received[-1]}. The run ends once it has cleaned up.")

    for number in STOP_SIGNALS:
        signal.signal(number, note)


def stop_if_asked() -> None:
    if _received:
        raise Interrupted(_received[0])


def pause(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    stop_if_asked()
    while (rest := deadline - time.monotonic()) > 0:
        time.sleep(min(rest, 0.2))
        stop_if_asked()


def wait_for[Found](look: Callable[[], Found], seconds: float, every: float) -> Found:
    """The first true answer, or the last one when the time is up."""
    deadline = time.monotonic() + seconds
    stop_if_asked()
    while not (found := look()) and time.monotonic() < deadline:
        pause(every)
    return found
