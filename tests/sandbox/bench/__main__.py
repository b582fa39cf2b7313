"""Runs Stayput and Terraform on the same work, and prints the table."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from sandbox.bench import bucket, groups
from sandbox.bench.fleet import open_fleet
from sandbox.bench.report import print_table
from sandbox.bench.tools import Tools
from sandbox.errors import SandboxError


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("binary", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("terraform", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--groups", type=int, default=1_000, help="security groups, 100 or more")
    parser.add_argument("--fleet", type=int, default=10_000, help="mixed objects, 200 or more")
    parser.add_argument("--soak-minutes", type=float, default=20, help="1 or more")
    arguments = parser.parse_args()
    if arguments.groups < 100 or arguments.fleet < 200 or arguments.soak_minutes < 1:
        parser.error("that is too little to measure; see --help")

    try:
        with TemporaryDirectory(prefix="stayput-bench-") as directory:
            tools = Tools(arguments.binary.resolve(), arguments.terraform, Path(directory))
            # The fleet closes first, so that a failure does not wait for the soak.
            with ThreadPoolExecutor() as background, open_fleet(tools) as fleet:
                fleet_rows = fleet.measure(arguments.fleet)
                soak = background.submit(fleet.soak, arguments.soak_minutes)
                bucket_row = bucket.measure(tools)
                costs, latencies = groups.measure(tools, arguments.groups)
                print_table([*costs, bucket_row, *fleet_rows, *soak.result(), *latencies])
    except SandboxError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
