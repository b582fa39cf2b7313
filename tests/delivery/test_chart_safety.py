"""What the chart's defaults keep from happening."""

import json
import os

from delivery.chart import USER, install, may, own_credentials
from delivery.support import NETWORK, attempt, aws_writes, deploy, eventually, get, kubectl


def reasons(namespace):
    objects = get("vpcs,subnets", "-n", namespace)["items"]
    conditions = [it for found in objects for it in found["status"].get("conditions", [])]
    return [it["reason"] for it in conditions if it["type"] == "Ready"]


def test_nothing_is_made_before_an_account_allows_it(account, namespace, start_pod):
    install()
    start_pod()
    kubectl("apply", "-n", namespace, "-f", "-", text=NETWORK)
    eventually("both to stall", lambda: reasons(namespace) == ["AccountRequired"] * 2)
    assert aws_writes(account) == []

    install(own_credentials(namespace))
    eventually("both to be Ready", lambda: reasons(namespace) == ["Available"] * 2)
    kubectl("delete", "-n", namespace, "-f", "-", text=NETWORK)
    assert account.inventory() == []


def test_only_its_own_config_maps_are_in_reach(namespace, system_namespace):
    def as_controller(*arguments, text=""):
        return attempt("kubectl", "--as", USER, *arguments, text=text)

    install()
    for verb in ("get", "create", "update", "delete"):
        assert not may(verb, "configmaps", "-n", "kube-system")

    install("rbac.writeConfigMaps=true")
    kubectl("create", "configmap", "theirs", "-n", namespace)
    delete = ("delete", "configmap", "theirs", "-n", namespace, "--dry-run=server")
    eventually("the policy", lambda: "one of its objects owns" in as_controller(*delete).stderr)
    owner = {"apiVersion": "aws.stayput.dev/v1alpha1", "kind": "Vpc", "name": "a", "uid": "1"}
    for verb, name, where, is_allowed in [
        ("create", "ours", namespace, True),
        ("replace", "ours", namespace, True),
        ("replace", "theirs", namespace, False),
        ("create", "aws-auth", "kube-system", False),
    ]:
        metadata = {"name": name, "namespace": where, "ownerReferences": [owner]}
        text = json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
        result = as_controller(verb, "-f", "-", text=text)
        assert (result.returncode == 0) == is_allowed, (verb, name, result.stderr)


def test_deleting_a_watched_namespace_leaks_nothing_and_stops_no_other(
    account, namespace, start_pod, spawn
):
    doomed = f"{namespace}-doomed"
    kubectl("create", "namespace", doomed)
    install(f"watchNamespaces={{{doomed},{namespace}}}", own_credentials(doomed, namespace))
    pod = start_pod()
    deploy(doomed)
    flags = f"--kubeconfig={os.environ['KUBECONFIG']} --controllers=namespace-controller"
    flags += " --leader-elect=false --secure-port=0"
    spawn("namespaces", [os.environ["SANDBOX_CONTROLLER_MANAGER"], *flags.split()], {})

    busy = {"status": 400, "code": "DependencyViolation", "count": None}
    account.add_fault("failBefore", action="DeleteSubnet", **busy)
    kubectl("delete", "namespace", doomed, "--wait=false")
    eventually("a pass over it", lambda: get(f"namespace/{doomed}")["status"].get("conditions"))
    assert may("list", "vpcs", "-n", doomed)
    account.control("DELETE", "faults")
    kubectl("wait", "--for=delete", f"namespace/{doomed}", "--timeout=3m")
    assert account.inventory() == []

    pod.terminate()
    pod.wait()
    assert "skipping a namespace" in start_pod().log.read_text()
    deploy(namespace)
    assert len(account.inventory()) == 2

    def is_blind():
        return "cannot watch" in str(get("controllerinfos"))

    assert may("get", f"namespace/{doomed}", "-n", doomed)
    assert not is_blind()
    kubectl("create", "namespace", doomed)
    eventually("the missing rights to show", is_blind)
