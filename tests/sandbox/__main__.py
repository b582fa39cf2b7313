"""Runs one command in a sandbox and returns its exit code."""

import argparse
import signal
import sys
from types import FrameType

from sandbox.errors import SandboxError
from sandbox.processes import process_group
from sandbox.stack import running_sandbox

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SIGNAL_EXIT_BASE = 128


def unwind(number: int, _frame: FrameType | None) -> None:
    # A second Ctrl-C must not cut the clean-up short.
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    raise SystemExit(SIGNAL_EXIT_BASE + number)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/sandbox", description=__doc__)
    parser.add_argument("--no-crds", action="store_true", help="do not install the CRDs")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("give a command to run")

    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, unwind)
    print("==> Starting the sandbox", file=sys.stderr)
    try:
        with (
            running_sandbox(install_crds=not arguments.no_crds),
            process_group(arguments.command, grace_seconds=5) as command,
        ):
            code = command.wait()
    except SandboxError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return code if code >= 0 else SIGNAL_EXIT_BASE - code


if __name__ == "__main__":
    sys.exit(main())
