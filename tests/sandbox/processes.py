"""Child processes that cannot outlive the sandbox."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from sandbox.errors import SandboxError

# Its input closes however this process ends, even by SIGKILL.
KILL_GROUP_WHEN_INPUT_CLOSES = 'read -r _; kill -s KILL -- "-$0" 2>/dev/null'


@contextmanager
def process_group(
    command: Sequence[str], log: IO[bytes] | None = None, grace_seconds: float = 0
) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs a command, and on leaving ends it together with everything that it started."""
    try:
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
    except OSError as error:
        raise SandboxError(f"cannot run {command[0]}: {error.strerror}") from error
    watchdog = subprocess.Popen(
        ["sh", "-c", KILL_GROUP_WHEN_INPUT_CLOSES, str(process.pid)],
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        if grace_seconds and process.poll() is None:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(grace_seconds)
        watchdog.communicate()
        process.wait()
