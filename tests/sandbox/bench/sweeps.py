"""What it costs to keep a fleet at rest, and how fast a large one is corrected."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sandbox.bench.fleet import FAMILY, KINDS, SHARES, Fleet
from sandbox.bench.namespace import Namespace
from sandbox.bench.report import Row, p95, progress
from sandbox.bench.stand_in import Resource, StandIn
from sandbox.bench.tools import Controller
from sandbox.web import serving

INTERVAL = 10
# Enough to take in one of the sweeps that check every object in full.
SWEEPS = 21
NOISE = 500
NOISE_SECONDS = 30
EVENTS = 60


def compare(fleet: Fleet, tenth: Fleet) -> list[Row]:
    """A virtual machine's speed changes by the minute, so the two fleets are swept in turns."""
    progress("Sweeping two fleets in turns")
    before, flags = fleet.aws.calls, f"--refresh-interval {INTERVAL}s"
    with fleet.controller(flags) as ours, fleet.untouched(ours):
        both_at_rest = time.monotonic() + INTERVAL * 0.9
        time.sleep(INTERVAL * 0.6)
        with tenth.controller(flags) as theirs, tenth.untouched(theirs):
            time.sleep(max(0, both_at_rest - time.monotonic()))
            calls, cpu, small_cpu = fleet.aws.calls, ours.cpu_seconds(), theirs.cpu_seconds()
            time.sleep(INTERVAL * SWEEPS)
            cpu, small_cpu = ours.cpu_seconds() - cpu, theirs.cpu_seconds() - small_cpu
            later_calls = fleet.aws.calls - calls
    against = f"The same: CPU of a sweep, against that of {len(tenth.objects):,}"
    return [
        Row(f"{len(fleet.objects):,} mixed objects: AWS calls of a sweep", later_calls / SWEEPS),
        Row("The same: AWS calls from a restart to the end of its sweep", calls - before),
        Row("The same: CPU of a sweep", cpu / SWEEPS, "s"),
        Row(against, cpu / small_cpu, "times", target="at most 12", limit=12),
    ]


def restart_and_rest(fleet: Fleet) -> list[Row]:
    """The drifted resource is the last of the longest listing."""
    progress("Restarting the large fleet's controller")
    drifted, started = list(fleet.aws.resources.values())[-1], time.monotonic()
    drifted.tags["team"] = "other"
    with fleet.controller(f"--refresh-interval {INTERVAL}s") as controller:
        _await_correction(controller, drifted)
        restart = time.monotonic() - started
        time.sleep(INTERVAL * 1.5)
        with fleet.untouched(controller):
            cpu = controller.cpu_seconds()
            time.sleep(INTERVAL * SWEEPS)
            cpu = (controller.cpu_seconds() - cpu) / SWEEPS
        whole = controller.peak_mib()
    idle, shard = _idle_mib(fleet), _shard_mib(fleet)
    progress(f"Peak MiB: {idle:.1f} idle, {shard:.1f} for a tenth and {whole:.1f} for all")
    size, share = len(fleet.objects), 100 * (shard - idle) / (whole - idle)
    work, most = "A shard with a tenth of them: memory above idle, against the whole", size * 80e-6
    return [
        Row(f"{size:,} mixed objects: CPU of a sweep", cpu, "s", None, f"{most:g} s", most),
        Row("The same: restart to the first correction", restart, "s", target="30 s", limit=30),
        Row(work, share, "%", target="at most a fifth", limit=20),
    ]


def events(fleet: Fleet, small: Fleet) -> list[Row]:
    """A virtual machine's speed changes by the minute, so both fleets get their noise at once."""
    progress(f"Drift amid {NOISE} events a second")
    with _listening(fleet) as ours, _listening(small) as theirs, fleet.aws.queue.noise(NOISE):
        with small.aws.queue.noise(NOISE):
            cpu, small_cpu = ours.cpu_seconds(), theirs.cpu_seconds()
            time.sleep(NOISE_SECONDS)
            cpu, small_cpu = ours.cpu_seconds() - cpu, theirs.cpu_seconds() - small_cpu
        drifted = random.Random(0).sample(list(fleet.aws.resources), EVENTS)
        seconds = [_seconds_to_correction(fleet, ours, name) for name in drifted]
    work = f"{len(fleet.objects):,} mixed objects amid {NOISE} unrelated events a second"
    cost = f"The same: CPU of an event, against that with {len(small.objects):,} objects"
    return [
        Row(f"{work}: event to correction, p95 of {EVENTS}", p95(seconds), "s", None, "1 s", 1),
        Row(cost, cpu / small_cpu, "times", target="no growth", limit=1.2),
    ]


@contextmanager
def _listening(fleet: Fleet) -> Iterator[Controller]:
    flags = f"--events-queue-url {fleet.endpoint}/events --refresh-interval 1h"
    with fleet.controller(flags) as controller:
        controller.await_calm()
        yield controller


def _seconds_to_correction(fleet: Fleet, controller: Controller, name: str) -> float:
    time.sleep(0.2)
    resource = fleet.aws.resources[name]
    resource.tags["team"], started = "other", time.monotonic()
    fleet.aws.queue.send("CreateTags", {"resourceId": name})
    _await_correction(controller, resource)
    return time.monotonic() - started


def _await_correction(controller: Controller, resource: Resource) -> None:
    controller.wait_for("a correction", lambda: resource.tags["team"] == "web", 0.005)


def _idle_mib(fleet: Fleet) -> float:
    with serving(StandIn()) as endpoint:
        variables, namespace = {"AWS_ENDPOINT_URL": endpoint}, Namespace("idle")
        with fleet.tools.controller(namespace.name, variables, KINDS) as controller:
            controller.await_calm()
            return controller.peak_mib()


def _shard_mib(fleet: Fleet) -> float:
    """Its Account stands for an AWS account of its own, so its listings hold only its share."""
    aws, every = StandIn(), fleet.aws.resources.items()
    owned = set(fleet.objects[it] for it in range(len(fleet.objects)) if it // FAMILY % SHARES == 0)
    for name, resource in every:
        kind, _, object_name = resource.tags["stayput:owner"].split("/")
        if f"{kind}/{object_name}" in owned:
            aws.resources[name] = resource
    flags = f"--accounts {fleet.account} --refresh-interval {INTERVAL}s"
    with serving(aws) as endpoint, fleet.controller(flags, endpoint) as controller:
        controller.wait_for("its objects", lambda: controller.ready_objects() == len(owned), 1)
        time.sleep(INTERVAL * 3)
        return controller.peak_mib()
