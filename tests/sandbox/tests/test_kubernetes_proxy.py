import json
import os
import queue
import subprocess
import threading
from contextlib import suppress
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from sandbox.stack import REPOSITORY
from sandbox.tests.support import (
    create_vpc,
)

CORE = "/api/v1/namespaces/default"
ENDED = "ended"


def url(account, label):
    return account.environment(label)["SANDBOX_KUBERNETES_URL"]


def create(account, label="controller", collection=f"{CORE}/configmaps"):
    body = json.dumps({"metadata": {"generateName": "test-", "labels": {"test": account.id}}})
    headers = {"content-type": "application/json"}
    with urlopen(Request(url(account, label) + collection, body.encode(), headers)) as response:
        return json.load(response)["metadata"]["name"]


def watch(account, label, seconds=60):
    query = f"watch=true&labelSelector=test={account.id}&timeoutSeconds={seconds}"
    response = urlopen(f"{url(account, label)}{CORE}/configmaps?{query}")
    names = queue.Queue()

    def read():
        with response, suppress(OSError, HTTPException):
            for line in response:
                names.put(json.loads(line)["object"]["metadata"]["name"])
        names.put(ENDED)

    threading.Thread(target=read, daemon=True).start()
    return names


def test_kubectl_and_aws_calls_share_one_record(account, ec2):
    name = create(account)
    create_vpc(ec2)
    command = ["kubectl", "patch", "configmap", name, "--type=merge", '-p={"data":{"a":"b"}}']
    subprocess.run(command, env=os.environ | account.environment("controller"), check=True)
    writes = [call for call in account.calls() if call["write"]]
    assert [call["action"] for call in writes] == ["POST", "CreateVpc", "PATCH"]
    patch = writes[-1]
    assert (patch["namespace"], patch["resource"], patch["name"]) == ("default", "configmaps", name)
    assert (patch["body"], patch["status"]) == ({"data": {"a": "b"}}, 200)


def test_any_write_spares_leases(account):
    account.add_fault("failBefore", anyWrite=True, status=409, code="Conflict")
    create(account, collection="/apis/coordination.k8s.io/v1/namespaces/default/leases")
    with pytest.raises(HTTPError) as caught:
        create(account)
    assert (caught.value.code, json.load(caught.value)["reason"]) == (409, "Conflict")


def test_a_frozen_watch_catches_up_when_thawed(account):
    frozen, live = watch(account, "controller"), watch(account, "standby")
    account.configure(frozenWatches=["controller"])
    name = create(account)
    assert live.get(timeout=20) == name
    with pytest.raises(queue.Empty):
        frozen.get(timeout=0.5)
    account.configure(frozenWatches=[])
    assert frozen.get(timeout=20) == name


def test_a_watch_ends_when_the_server_ends_it(account):
    assert watch(account, "controller", seconds=1).get(timeout=20) == ENDED


def test_an_outage_cuts_watches_and_drops_requests(account):
    cut, spared = watch(account, "controller"), watch(account, "hand")
    account.configure(kubernetesOutage=True)
    assert cut.get(timeout=20) == ENDED
    with pytest.raises(ConnectionError):
        create(account)
    name = create(account, "hand")
    assert spared.get(timeout=20) == name
    account.configure(kubernetesOutage=False)
    assert create(account)


def test_private_account_objects_are_listed_only_for_their_own_account(account):
    crd = next((REPOSITORY / "crds").glob("account*.yaml"))
    subprocess.run(["kubectl", "apply", "--server-side", "-f", crd], check=True)
    subprocess.run(["kubectl", "wait", "--for=condition=Established", "-f", crd], check=True)
    collection = f"{url(account, 'controller')}/apis/aws.stayput.dev/v1alpha1/accounts"
    for name, owner in [("public", None), ("mine", account.id), ("theirs", "other")]:
        metadata = {"name": name, "labels": {"sandbox/private": owner} if owner else {}}
        body = {"apiVersion": "aws.stayput.dev/v1alpha1", "kind": "Account", "spec": {}}
        data = json.dumps(body | {"metadata": metadata}).encode()
        urlopen(Request(collection, data, {"content-type": "application/json"})).close()

    for is_private, expected in [(False, "public"), (True, "mine")]:
        account.configure(privateAccounts=is_private)
        with urlopen(f"{collection}?limit=500") as response:
            assert [item["metadata"]["name"] for item in json.load(response)["items"]] == [expected]
