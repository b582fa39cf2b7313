"""Changes that reach every namespace, and so need an API server of their own."""

import json

from delivery.support import NETWORK, aws_writes, deploy, eventually, get, kubectl, stayput
from sandbox.client import SandboxAccount

NETWORK_CRDS = ("crd/vpcs.aws.stayput.dev", "crd/subnets.aws.stayput.dev")


def ids(account):
    return sorted(it["id"] for it in account.inventory())


def test_no_tool_prunes_a_crd(crds):
    for crd in get("crds")["items"]:
        annotations = crd["metadata"]["annotations"]
        assert annotations["helm.sh/resource-policy"] == "keep"
        assert annotations["kustomize.toolkit.fluxcd.io/prune"] == "disabled"
        assert "Delete=false,Prune=false" in annotations["argocd.argoproj.io/sync-options"]


def test_deleting_a_crd_deletes_no_resource(account, namespace, start_controller):
    start_controller()
    deploy(namespace)
    made, mark = ids(account), account.mark()
    denied = {"status": 403, "code": "UnauthorizedOperation", "count": None}
    account.add_fault("failBefore", action="CreateTags", contains="subnet-", **denied)
    kubectl("delete", *NETWORK_CRDS, "--timeout=3m")
    account.control("DELETE", "faults")
    assert ids(account) == made
    assert {it["action"] for it in aws_writes(account, mark)} == {"CreateTags"}

    kubectl("apply", "--server-side", "-f", "-", text=stayput("crds"))
    kubectl("wait", "--for=condition=Established", *NETWORK_CRDS)
    deploy(namespace)
    assert (
        sorted(it["status"]["id"] for it in get("vpcs,subnets", "-n", namespace)["items"]) == made
    )
    assert ids(account) == made


def test_nothing_is_deleted_while_the_crd_may_not_be_read(account, namespace, start_controller):
    def messages():
        conditions = get("subnet/main", "-n", namespace)["status"]["conditions"]
        return " ".join(it["message"] for it in conditions if it["type"] == "Stalled")

    start_controller()
    deploy(namespace)
    denied = {"status": 403, "code": "Forbidden", "count": None}
    account.add_fault("failBefore", resource="customresourcedefinitions", **denied)
    kubectl("delete", "subnet/main", "-n", namespace, "--wait=false")
    eventually("it to stall", lambda: "CRD is not being removed" in messages())
    assert len(ids(account)) == 2

    account.control("DELETE", "faults")
    kubectl("delete", "-n", namespace, "-f", "-", "--ignore-not-found", text=NETWORK)
    assert ids(account) == []


def test_a_late_default_account_cuts_off_no_resource(account, namespace, start_controller):
    start_controller()
    deploy(namespace)
    other = SandboxAccount()
    terms = {"roleArn": f"arn:aws:iam::{other.id}:role/stayput", "allowedNamespaces": ["*"]}
    default = {"apiVersion": "aws.stayput.dev/v1alpha1", "kind": "Account", "spec": terms}
    kubectl("apply", "-f", "-", text=json.dumps(default | {"metadata": {"name": "default"}}))
    kubectl("wait", "--for=condition=Ready", "account/default")

    kubectl("delete", "-n", namespace, "-f", "-", "--timeout=3m", text=NETWORK)
    assert ids(account) == []
    deploy(namespace)
    assert (len(ids(account)), len(ids(other))) == (0, 2)
