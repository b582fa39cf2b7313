"""Thousands of mixed objects, on a real API server and a stand-in for EC2."""

import random
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sandbox.bench.namespace import Namespace
from sandbox.bench.report import Row, progress
from sandbox.bench.stand_in import StandIn
from sandbox.bench.tools import Controller, Tools
from sandbox.errors import SandboxError
from sandbox.web import serving

KINDS = "--kinds vpc,subnet,securitygroup,volume"
# Making them is not what is measured here.
HURRY = "--aws-rate-percent 50000 --concurrency 200"
INTERVAL = 10
SWEEPS = 12
FAMILY = 20


def member(number: int) -> tuple[str, dict[str, Any]]:
    """Of every twenty objects, one is a VPC, five are subnets, four volumes and ten groups."""
    family, place = divmod(number, FAMILY)
    vpc, tags = {"name": f"n{family * FAMILY}"}, {"team": "web", "stage": "bench"}
    spec: dict[str, Any]
    if place == 0:
        kind, spec = "Vpc", {"cidrBlock": "10.0.0.0/16"}
    elif place <= 5:
        kind, spec = "Subnet", {"vpc": vpc, "cidrBlock": f"10.0.{place}.0/24"}
    elif place <= 9:
        kind, spec = "Volume", {"availabilityZone": "us-east-1a", "size": 8, "volumeType": "gp3"}
    else:
        rule = {"protocol": "tcp", "fromPort": 443, "cidrBlocks": ["10.0.0.0/8"]}
        kind, spec = "SecurityGroup", {"vpc": vpc, "ingress": [rule]}
    return f"{kind}/n{number}", spec | {"tags": tags, "deletionPolicy": "Delete"}


class Fleet:
    def __init__(self, tools: Tools, name: str, aws: StandIn, endpoint: str) -> None:
        self._tools, self._aws = tools, aws
        self._variables = {"AWS_ENDPOINT_URL": endpoint}
        self._namespace = Namespace(name)
        self._objects: list[str] = []
        self.closed = threading.Event()

    def measure(self, size: int) -> list[Row]:
        with open_fleet(self._tools, "tenth") as tenth:
            tenth._grow_to(size // 10)
            self._grow_to(size)
            restart_calls, calls, cpu, small_cpu = self._watch_beside(tenth)
        work = f"{size:,} mixed objects"
        against = f"The same: CPU of a sweep, against that of {size // 10:,}"
        return [
            Row(f"{work}: AWS calls of a sweep", calls),
            Row("The same: AWS calls from a restart to the end of its sweep", restart_calls),
            Row("The same: CPU of a sweep", cpu, "s"),
            Row(against, cpu / small_cpu, "times", target="at most 12", limit=12),
        ]

    def soak(self, minutes: float) -> list[Row]:
        """Each second, one object is replaced by a new one, one is edited and one drifts."""
        progress(f"Soaking for {minutes:g} minutes, beside what follows")
        chance, deadline = random.Random(0), time.monotonic() + minutes * 60
        resident: list[float] = []
        with self._controller() as controller:
            while time.monotonic() < deadline and not self.closed.wait(1):
                self._churn(chance, len(resident))
                resident.append(controller.resident_mib())
            peak = controller.peak_mib()
            controller.wait_for("the churn to settle", lambda: self._is_settled(controller), 1)
        quarter = len(resident) // 4
        medians = [statistics.median(resident[it * quarter :][:quarter]) for it in range(4)]
        progress(f"Median MiB in each quarter of the soak: {[round(it, 1) for it in medians]}")
        work = f"The same, churning for {minutes:g} minutes: peak memory"
        growth = 100 * (medians[3] / medians[1] - 1)
        return [
            Row(work, peak, "MiB", target="at most 200 MiB", limit=200),
            Row("The same: growth from the 2nd quarter to the 4th", growth, "%", None, "none", 1),
        ]

    def _churn(self, chance: random.Random, turn: int) -> None:
        # A VPC cannot go while it has subnets.
        number = chance.choice([it for it in range(len(self._objects)) if it % FAMILY])
        target, spec = member(number)
        self._namespace.delete(self._objects[number])
        self._objects[number] = f"{target}-{turn}"
        self._namespace.create(self._objects[number], spec)
        self._namespace.edit(chance.choice(self._objects), {"tags": {"stage": f"turn-{turn}"}})
        with self._aws.lock:
            chance.choice(list(self._aws.resources.values())).tags["team"] = "other"

    def _is_settled(self, controller: Controller) -> bool:
        with self._aws.lock:
            teams = [resource.tags["team"] for resource in self._aws.resources.values()]
        size = len(self._objects)
        return self.closed.is_set() or (
            teams == ["web"] * size and controller.ready_objects() == size
        )

    def _grow_to(self, size: int) -> None:
        progress(f"Making a fleet of {size:,}")
        with self._controller(HURRY) as controller:
            for number in range(len(self._objects), size):
                target, spec = member(number)
                self._namespace.create(target, spec)
                self._objects.append(target)
            controller.wait_for("the fleet", lambda: self._is_settled(controller), 2)

    def _watch_beside(self, other: "Fleet") -> tuple[int, float, float, float]:
        """The calls of a restart; the calls and the CPU of a later sweep; and the other's CPU.

        A virtual machine's speed changes by the minute, so the two fleets are swept in turns.
        """
        before, flags = self._aws.calls, f"--refresh-interval {INTERVAL}s"
        with self._controller(flags) as ours:
            both_at_rest = time.monotonic() + INTERVAL * 0.9
            time.sleep(INTERVAL * 0.6)
            with other._controller(flags) as theirs:
                time.sleep(max(0, both_at_rest - time.monotonic()))
                calls = self._aws.calls
                our_cpu, their_cpu = ours.cpu_seconds(), theirs.cpu_seconds()
                time.sleep(INTERVAL * SWEEPS)
                our_cpu, their_cpu = ours.cpu_seconds() - our_cpu, theirs.cpu_seconds() - their_cpu
                if not (self._is_settled(ours) and other._is_settled(theirs)):
                    raise SandboxError("the fleet did not stay Ready")
                later_calls = self._aws.calls - calls
        return calls - before, later_calls / SWEEPS, our_cpu / SWEEPS, their_cpu / SWEEPS

    @contextmanager
    def _controller(self, flags: str = "") -> Iterator[Controller]:
        name = self._namespace.name
        with self._tools.controller(name, self._variables, f"{KINDS} {flags}") as controller:
            yield controller


@contextmanager
def open_fleet(tools: Tools, name: str = "fleet") -> Iterator[Fleet]:
    with ExitStack() as stack:
        aws = StandIn()
        fleet = Fleet(tools, name, aws, stack.enter_context(serving(aws)))
        stack.callback(fleet.closed.set)
        yield fleet
