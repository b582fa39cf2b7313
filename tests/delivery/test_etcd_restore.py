"""etcd goes back to an older copy under a controller that keeps running."""

import shutil

from delivery.support import deploy, eventually, get, kubectl, stayput

LATER = """\
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: later}
spec: {cidrBlock: 10.9.0.0/16}
"""


def test_a_running_controller_goes_on_after_etcd_is_restored(
    sandbox, account, namespace, start_controller, tmp_path
):
    def vpcs():
        return {
            it["id"]: it["tags"].get("team") for it in account.inventory() if it["kind"] == "Vpc"
        }

    def set_team(team):
        patch = f'{{"spec": {{"tags": {{"team": "{team}"}}}}}}'
        kubectl("patch", "vpc/main", "-n", namespace, "--type=merge", "-p", patch)
        eventually(f"the tag {team}", lambda: vpcs()[main] == team)

    controller = start_controller()
    deploy(namespace)
    main = get("vpc/main", "-n", namespace)["status"]["id"]
    with sandbox.stopped() as data:
        shutil.copytree(data, tmp_path / "backup")
    set_team("changed")
    busy = "".join(
        f"---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{it}}}}}\n"
        for it in range(300)
    )
    kubectl("create", "-n", namespace, "-f", "-", text=busy)
    set_team("again")

    with sandbox.stopped() as data:
        shutil.rmtree(data)
        shutil.copytree(tmp_path / "backup", data)
    eventually("the restored spec to be applied", lambda: vpcs()[main] == "web")
    set_team("after")
    kubectl("apply", "-n", namespace, "-f", "-", text=LATER)
    stayput("status", "-n", namespace, "--wait", "--timeout=3m")
    assert len(vpcs()) == 2
    assert controller.poll() is None
    assert "gone back in time" in controller.log.read_text()
