"""The six things that the demo shows. Each is checked against AWS or the call record."""

import json
import re
import time
from typing import Any

from sandbox.demo.stage import REFRESH_SECONDS, Stage, confirm, kubectl, say, show_kubectl

GROUP = "aws.stayput.dev"
MANIFEST = "examples/web.yaml"
KINDS = ["Bucket", "Instance", "LaunchTemplate", "SecurityGroup", "Subnet", "Vpc"]
IMAGE = {"owner": "amazon", "name": "al2023-ami-2023*-x86_64"}
FLEET_SIZE = 50
QUIET_SECONDS = 3 * REFRESH_SECONDS + 1


def apply_and_stay_quiet(stage: Stage) -> None:
    plan = stage.stayput("plan", "-f", MANIFEST, "--cluster-name", "demo")
    confirm("6 to create" in plan and not stage.account.inventory(), "the plan made nothing")
    stage.start_controller()
    show_kubectl("apply", "-f", MANIFEST)
    stage.stayput("status", "--wait", "--timeout=3m")
    resources = stage.account.inventory()
    confirm(
        sorted(resource["kind"] for resource in resources) == KINDS,
        f"AWS holds one of each: {', '.join(resource['id'] for resource in resources)}",
    )

    # The Event that announces Ready may still be on its way.
    time.sleep(REFRESH_SECONDS)
    say(f"Watching for {QUIET_SECONDS} s, with a refresh every {REFRESH_SECONDS} s...")
    start = stage.account.mark()
    time.sleep(QUIET_SECONDS)
    calls = stage.controller_calls(start)
    reads = [call for call in calls if call["service"] != "kubernetes" and not call["write"]]
    writes = [f"{call['action']} {call['path']}" for call in calls if call["write"]]
    confirm(reads, f"the controller went on reading AWS ({len(reads)} calls)")
    confirm(not writes, " ".join(["it wrote nothing, to AWS or to Kubernetes", *writes]))


def bring_back_a_bucket(stage: Stage) -> None:
    bucket = stage.account.inventory("Bucket")[0]["id"]
    start = stage.account.mark()
    say(f"By hand, in AWS: DeleteBucket {bucket}")
    stage.s3.delete_bucket(Bucket=bucket)
    patch = json.dumps({"spec": {"tags": {"purpose": "very important"}}})
    show_kubectl("patch", f"buckets.{GROUP}", "assets", "--type=merge", "-p", patch)

    def has_new_tag() -> bool:
        buckets = stage.resources_of("Bucket", "assets")
        return [item["tags"].get("purpose") for item in buckets] == ["very important"]

    stage.wait_for("the bucket to come back with its new tag", has_new_tag)
    stage.wait_until_ready(f"buckets.{GROUP}/assets")
    created = [name for call in stage.controller_calls(start) for name in call["created"]]
    confirm(created == [bucket], f'{bucket} was created again, and has purpose="very important"')


def close_port_22(stage: Stage) -> None:
    group = stage.account.inventory("SecurityGroup")[0]["id"]

    def open_ports() -> set[int]:
        (found,) = stage.ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"]
        return {permission["FromPort"] for permission in found["IpPermissions"]}

    def account_of_the_drift() -> list[str]:
        lines = kubectl("describe", f"securitygroups.{GROUP}", "web").splitlines()
        return [line.strip() for line in lines if re.search(r"DriftCorrected.*\b22\b", line)]

    say(f"By hand, in AWS: open port 22 of {group} to 0.0.0.0/0")
    ssh = {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
    stage.ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[ssh])
    opened_at = time.monotonic()
    stage.wait_for("port 22 to be closed", lambda: 22 not in open_ports())
    confirm(
        open_ports() == {443, 7946},
        f"port 22 was closed after {time.monotonic() - opened_at:.1f} s; 443 and 7946 stay open",
    )
    events = stage.wait_for("a DriftCorrected Event that names port 22", account_of_the_drift)
    say(f"$ kubectl describe securitygroups.{GROUP} web")
    say("\n".join(["...", *events]))
    stage.stayput("refresh")
    confirm("22" in stage.stayput("drift"), "the drift report names the port")


def create_fifty_templates(stage: Stage) -> None:
    spec = {"image": IMAGE, "instanceType": "t3.micro"}
    names = [f"fleet-{number:02}" for number in range(FLEET_SIZE)]
    fleet = [_object("LaunchTemplate", name, spec) for name in names]
    start = stage.account.mark()
    say(f"Applying the LaunchTemplates {names[0]} to {names[-1]} in one go...")
    kubectl("apply", "-f", "-", manifest={"apiVersion": "v1", "kind": "List", "items": fleet})
    stage.wait_until_ready(f"launchtemplates.{GROUP}")

    confirm(
        all(len(stage.resources_of("LaunchTemplate", name)) == 1 for name in names),
        f"AWS holds exactly one template for each of the {FLEET_SIZE}",
    )
    calls = stage.controller_calls(start)
    creates = [call for call in calls if call["action"] == "CreateLaunchTemplate"]
    tokens = {call["clientToken"] for call in creates if call["created"]} - {None}
    confirm(len(tokens) == FLEET_SIZE, f"they were made with {len(tokens)} distinct client tokens")
    stored_at = _when_tokens_were_stored(calls)
    confirm(
        all(stored_at.get(call["clientToken"], call["seq"]) < call["seq"] for call in creates),
        "each token was saved in its object's status before its call was sent",
    )


def _when_tokens_were_stored(calls: list[dict[str, Any]]) -> dict[str, int]:
    stored_at: dict[str, int] = {}
    for call in calls:
        if call["write"] and call["subresource"] == "status" and call["status"] == 200:
            pending = call["body"].get("status", {}).get("pendingOperation") or {}
            if token := pending.get("token"):
                stored_at.setdefault(token, call["landedSeq"])
    return stored_at


def survive_a_kill(stage: Stage) -> None:
    def worker_status() -> Any:
        return json.loads(kubectl("get", f"instances.{GROUP}/worker", "-o", "json"))["status"]

    stage.account.add_fault("holdAfter", action="RunInstances")
    say("Applying the Instance worker. AWS will launch it, but its reply is held back...")
    spec = {"image": IMAGE, "instanceType": "t3.micro", "subnet": {"name": "web-a"}}
    kubectl("apply", "-f", "-", manifest=_object("Instance", "worker", spec))
    (launch,) = stage.wait_for("RunInstances", lambda: stage.account.held(wait_seconds=20))
    stage.kill_controller()
    say("$ kill -9 <the controller>")
    stage.account.control("POST", "held/discard")
    confirm(
        launch["created"] and not worker_status().get("id"),
        f"AWS has launched {', '.join(launch['created'])}, and the object's status has no ID",
    )

    stage.start_controller()
    stage.wait_until_ready(f"instances.{GROUP}/worker")
    show_kubectl("get", f"instances.{GROUP}")
    instances = [item["id"] for item in stage.resources_of("Instance", "worker")]
    confirm(
        instances == launch["created"] == [worker_status().get("id")],
        f"AWS holds one instance for worker, the same one: {', '.join(instances)}",
    )


def delete_everything(stage: Stage) -> None:
    say("Deleting the fleet and the worker...")
    kubectl("delete", "stayput", "-l", "demo=extra", "--wait=false")
    stage.wait_for(
        "them to go", lambda: not kubectl("get", "stayput", "-l", "demo=extra", "-oname")
    )
    show_kubectl("delete", "-f", MANIFEST, "--timeout=180s")
    confirm(not kubectl("get", "stayput", "-oname"), "no object is left in Kubernetes")
    left = [resource["id"] for resource in stage.account.inventory()]
    confirm(not left, " ".join(["nothing is left in AWS", *left]))
    stage.stayput("orphans")


def _object(kind: str, name: str, spec: object) -> dict[str, object]:
    metadata = {"name": name, "labels": {"demo": "extra"}}
    return {"apiVersion": f"{GROUP}/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


STEPS = [
    ("A manifest becomes AWS resources, and then nothing more is written", apply_and_stay_quiet),
    ("A bucket is deleted behind the controller's back, then its tag edited", bring_back_a_bucket),
    ("Someone opens port 22", close_port_22),
    ("Fifty launch templates are created at once", create_fifty_templates),
    ("The controller is killed in the middle of launching an instance", survive_a_kill),
    ("Deleting the manifest leaves nothing behind", delete_everything),
]
