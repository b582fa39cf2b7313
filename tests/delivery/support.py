import json
import os
import subprocess
import time

from sandbox.stack import REPOSITORY

CHART = str(REPOSITORY / "charts/stayput")
NETWORK = """\
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: main}
spec: {cidrBlock: 10.0.0.0/16, tags: {team: web}}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Subnet
metadata: {name: main}
spec: {vpc: {name: main}, cidrBlock: 10.0.1.0/24}
"""
# It lies outside the VPC, which only AWS can tell.
STRAY_SUBNET = """\
apiVersion: aws.stayput.dev/v1alpha1
kind: Subnet
metadata: {name: stray}
spec: {vpc: {name: main}, cidrBlock: 192.168.0.0/24}
"""


def attempt(*command, text=""):
    return subprocess.run(command, input=text, capture_output=True, text=True)


def run(*command, text=""):
    result = attempt(*command, text=text)
    assert result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
    return result.stdout


def kubectl(*arguments, text=""):
    return run("kubectl", *arguments, text=text)


def get(*arguments):
    return json.loads(kubectl("get", *arguments, "-o", "json"))


def helm(*arguments):
    return run(os.environ["SANDBOX_HELM"], *arguments)


def stayput(*arguments):
    return run(os.environ["STAYPUT_TEST_BINARY"], *arguments)


def deploy(namespace):
    kubectl("apply", "-n", namespace, "-f", "-", text=NETWORK)
    stayput("status", "-n", namespace, "--wait", "--timeout=3m")


def install_schemaless_crd(group, version, kind):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
    names = {"kind": kind, "plural": plural}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": versions},
    }
    kubectl("apply", "-f", "-", text=json.dumps(definition))
    kubectl("wait", "--for=condition=Established", f"crd/{plural}.{group}")


def eventually(what, probe, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)
    return found


def aws_writes(account, since=0):
    calls = account.calls(since)
    return [it for it in calls if it["write"] and it["service"] != "kubernetes"]
