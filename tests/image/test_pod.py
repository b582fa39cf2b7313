"""The controller's main job, with each of the two ways in which EKS gives a pod a role."""

import json
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from delivery.chart import SYSTEM
from delivery.support import NETWORK, eventually, get, kubectl, stayput
from image.memory import enforced_limit, wanted_limit
from sandbox.web import Reply, json_reply, serving

OBJECTS = f"""{NETWORK}---
apiVersion: aws.stayput.dev/v1alpha1
kind: Bucket
metadata: {{name: assets}}
spec: {{deletionPolicy: Delete}}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: SQSQueue
metadata: {{name: jobs}}
spec: {{deletionPolicy: Delete, properties: {{VisibilityTimeout: 120}}}}
"""
TOKEN_VOLUME = "aws-token"
TOKEN_DIRECTORY = "/var/run/secrets/aws"
TOKEN_FILE = f"{TOKEN_DIRECTORY}/token"


def test_with_a_web_identity_token(account, template, run_main_job, tmp_path):
    annotations = get("serviceaccount/stayput", "-n", SYSTEM)["metadata"]["annotations"]
    role = annotations["eks.amazonaws.com/role-arn"]
    inject(template, "sts.amazonaws.com", AWS_ROLE_ARN=role, AWS_WEB_IDENTITY_TOKEN_FILE=TOKEN_FILE)

    calls = run_main_job(template)

    exchanges = [it for it in calls if it["label"] == "unsigned"]
    token = (tmp_path / TOKEN_VOLUME / "token").read_text()
    assert {it["action"] for it in exchanges} == {"AssumeRoleWithWebIdentity"}
    assert {(it["params"]["RoleArn"], it["params"]["WebIdentityToken"]) for it in exchanges} == {
        (role, token)
    }
    sessions = {f"session{number + 1}" for number in range(len(exchanges))}
    assert {it["label"] for it in calls} <= {"unsigned", *sessions}


def test_with_a_container_credentials_endpoint(account, template, run_main_job, tmp_path):
    def agent(exchange):
        if exchange.headers["authorization"] != (tmp_path / TOKEN_VOLUME / "token").read_text():
            return exchange.send(Reply(401))
        expiry = datetime.now(UTC) + timedelta(hours=1)
        keys = {"AccessKeyId": f"agent-{account.id}", "SecretAccessKey": "sandbox", "Token": "any"}
        exchange.send(json_reply(keys | {"Expiration": f"{expiry:%Y-%m-%dT%H:%M:%SZ}"}))

    with serving(agent) as url:
        inject(
            template,
            "pods.eks.amazonaws.com",
            AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{url}/v1/credentials",
            AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=TOKEN_FILE,
        )
        calls = run_main_job(template)

    assert {it["label"] for it in calls} == {"agent"}


def inject(pod, audience, **variables):
    """Adds a token and variables, as EKS's webhook does."""
    source = {"serviceAccountToken": {"audience": audience, "path": "token"}}
    pod.setdefault("volumes", []).append({"name": TOKEN_VOLUME, "projected": {"sources": [source]}})
    (container,) = pod["containers"]
    mount = {"name": TOKEN_VOLUME, "mountPath": TOKEN_DIRECTORY, "readOnly": True}
    container.setdefault("volumeMounts", []).append(mount)
    container["env"] += [{"name": name, "value": value} for name, value in variables.items()]


@pytest.fixture
def run_main_job(account, start_container, capsys):
    def run(pod):
        """Gives the controller's calls to AWS."""
        (spec,), mark = pod["containers"], account.mark()
        container = start_container(pod)
        check_probes(container, spec)
        check_confinement(container)
        create_repair_and_delete(account)
        memory = check_memory(container, wanted_limit(spec))
        check_shutdown(container)
        with capsys.disabled():
            print(f"\n{memory}")
        calls = [it for it in account.calls(mark) if it["label"] != "hand"]
        assert {"CreateVpc", "CreateBucket", "CreateResource"} <= {it["action"] for it in calls}
        return calls

    return run


def check_probes(container, spec):
    def has_started():
        assert container.runtime.poll() is None, container.log
        return "watching" in container.log

    eventually("the controller to lead", has_started)
    address = json.loads(container.log.splitlines()[0])["address"]
    for probe in ("livenessProbe", "readinessProbe"):
        url = f"http://{address}{spec[probe]['httpGet']['path']}"
        eventually(f"the {probe}", partial(answers, url), seconds=30)


def answers(url):
    try:
        return urlopen(url).status == 200
    except HTTPError:
        return False


def status_of(container):
    lines = (line.partition(":") for line in container.proc("status").splitlines())
    return {name: values.split() for name, _, values in lines}


def check_confinement(container):
    status = status_of(container)
    assert (status["Name"], status["NSpid"][-1]) == (["stayput"], "1")
    assert (status["Uid"], status["Gid"]) == (["65532"] * 4, ["65532"] * 4)
    assert [int(status[f"Cap{it}"][0], 16) for it in ("Eff", "Prm", "Bnd", "Amb")] == [0] * 4
    assert (status["NoNewPrivs"], status["Seccomp"]) == (["1"], ["2"])

    mounts = [line.split() for line in container.proc("mounts").splitlines()]
    read_only = {it[1]: "ro" in it[3].split(",") for it in mounts}
    assert read_only["/"]
    assert all(is_so or path.startswith(("/proc", "/dev")) for path, is_so in read_only.items())

    variables = dict(it.split("=", 1) for it in container.proc("environ").split("\0") if it)
    assert variables["AWS_EC2_METADATA_DISABLED"] == "true"
    assert not variables.keys() & {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "KUBECONFIG"}


def create_repair_and_delete(account):
    def existing():
        return account.inventory() + account.control("GET", "cloudcontrol/resources")

    kubectl("apply", "-f", "-", text=OBJECTS)
    stayput("status", "--wait", "--timeout=3m")
    assert len(existing()) == 4

    (vpc,) = account.inventory("Vpc")
    by_hand = [{"Key": "team", "Value": "other"}]
    account.aws("ec2", "hand").create_tags(Resources=[vpc["id"]], Tags=by_hand)
    eventually("the tag to be put back", lambda: account.inventory("Vpc") == [vpc])

    kubectl("delete", "--timeout=3m", "-f", "-", text=OBJECTS)
    assert existing() == []


def check_memory(container, limit):
    peak = int(status_of(container)["VmHWM"][0]) * 1024
    assert peak < limit
    figures = f"peak resident memory {peak >> 20} MiB, limit {limit >> 20} MiB"
    if container.limit_refusal:
        return f"No memory limit could be set ({container.limit_refusal}): {figures}"
    assert enforced_limit(container.proc("cgroup")) == limit
    return f"A cgroup enforced the memory limit: {figures}"


def check_shutdown(container):
    container.runtime.terminate()
    # A kubelet's default grace period.
    assert container.runtime.wait(30) == 0
    assert not get("lease/stayput", "-n", SYSTEM)["spec"].get("holderIdentity")
    levels = {json.loads(line)["level"] for line in container.log.splitlines()}
    assert "ERROR" not in levels and "forbidden" not in container.log
