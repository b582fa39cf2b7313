"""Generated kinds: the calls of many objects, and the cost of kinds that nobody uses."""

import json
import subprocess
import time
from collections import Counter

from sandbox.bench.namespace import Namespace
from sandbox.bench.report import Row, progress
from sandbox.bench.tools import FAST, HURRY, Controller, Tools, aws_calls
from sandbox.client import SandboxAccount

# AWS picks a topic's ID, so a create cannot look for it by name.
KIND = "SNSTopic"
INTERVAL = 60
UNUSED_KINDS = 200
UNUSED_SWEEPS = 60


def many_objects(tools: Tools, count: int) -> list[Row]:
    progress(f"Terraform and Stayput each make and refresh {count} topics")
    topic = {"count": count, "name": "t${count.index}", "tags": {"team": "web"}}
    applied, planned = tools.terraform({"aws_sns_topic": {"t": topic}})
    _install(tools, [KIND])
    account, namespace = SandboxAccount(), Namespace("topics")
    for number in range(count):
        namespace.create(f"{KIND}/t{number}", {"tags": {"team": "web"}})
    variables, flags = account.environment("controller"), f"--kinds {KIND} {HURRY}"
    with tools.controller(namespace.name, variables, flags) as controller:
        controller.wait_for("every topic", lambda: controller.ready_objects() == count, 1)
        controller.await_calm()
    made = Counter(it["action"] for it in aws_calls(account.calls(), "controller"))
    progress(f"The calls to make them: {dict(made)}")
    flags = f"--kinds {KIND} {FAST} --refresh-budget 100 --refresh-interval {INTERVAL}s"
    mark = account.mark()
    with tools.controller(namespace.name, variables, flags) as controller:
        first = _calls_of_refresh(controller, account, mark, count)
        quiet = _calls_of_refresh(controller, account, account.mark(), count)
    work, listings = f"{count:,} generated objects: calls to create each", made["ListResources"]
    theirs, their_refresh = len(applied.calls) / count, len(planned.calls) / count
    return [
        Row(work, made.total() / count, "", theirs, "5", 5),
        Row("The same: pages of listings", listings / count, target="not one each", limit=0.5),
        Row(
            "The same: calls of a quiet refresh, for each", quiet / count, "", their_refresh, "1", 1
        ),
        Row("The same, after a restart, with the search for orphans", first / count),
    ]


def _calls_of_refresh(
    controller: Controller, account: SandboxAccount, mark: int, count: int
) -> int:
    def calls() -> int:
        return sum(it["service"] != "sts" for it in aws_calls(account.calls(mark), "controller"))

    controller.wait_for("a refresh", lambda: calls() >= count, 2)
    controller.await_calm()
    return calls()


def unused_kinds(tools: Tools) -> list[Row]:
    """Every seventh kind of the catalogue, which gives a mix of services and of sizes."""
    progress(f"Running with and without {UNUSED_KINDS} generated kinds")
    listed = json.loads(_stayput(tools, "kinds", "--output=json"))["kinds"]
    kinds = [it["kind"] for it in listed if not it["native"]][::7][:UNUSED_KINDS]
    plain, _ = _idle(tools, "plain")
    _install(tools, kinds)
    crowded, calls = _idle(tools, "crowded")
    work, slow = (
        f"{UNUSED_KINDS} generated kinds, installed and unused",
        "a slow search for orphans",
    )
    return [
        Row(f"{work}: more memory", crowded - plain, "MiB", target="20 MiB", limit=20),
        Row("The same: their calls in a refresh interval", calls, target=slow, limit=1),
    ]


def _idle(tools: Tools, name: str) -> tuple[float, float]:
    """The resident MiB of a controller without objects, and its calls to Cloud Control a sweep."""
    account, namespace = SandboxAccount(), Namespace(name)
    variables = {"AWS_ACCESS_KEY_ID": account.environment("controller")["AWS_ACCESS_KEY_ID"]}
    with tools.controller(namespace.name, variables, "--refresh-interval 1s") as controller:
        mark = account.mark()
        time.sleep(UNUSED_SWEEPS)
        calls = [
            it for it in account.calls(mark) if it["action"].endswith(("Resource", "Resources"))
        ]
        return controller.resident_mib(), len(calls) / UNUSED_SWEEPS


def _install(tools: Tools, kinds: list[str]) -> None:
    definitions = _stayput(tools, "crds", f"--kinds={','.join(kinds)}")
    for command, given in (
        ("apply --server-side -f -", definitions),
        ("wait --for=condition=Established --timeout=10m crds --all", b""),
    ):
        subprocess.run(["kubectl", *command.split()], input=given, check=True, capture_output=True)


def _stayput(tools: Tools, *arguments: str) -> bytes:
    return subprocess.run([tools.binary, *arguments], check=True, capture_output=True).stdout
