"""Flux judges health with kstatus. So does `helm --wait`, which can run here."""

import os

from delivery.support import NETWORK, STRAY_SUBNET, attempt, eventually, get


def test_objects_are_current_only_while_ready(account, namespace, start_controller, tmp_path):
    chart = tmp_path / "network"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: network, version: 1.0.0}")
    (chart / "templates/network.yaml").write_text(NETWORK)

    def wait(timeout):
        flags = ["-n", namespace, "--wait", f"--timeout={timeout}"]
        return attempt(os.environ["SANDBOX_HELM"], "upgrade", "--install", "network", chart, *flags)

    unseen = wait("6s")
    assert unseen.returncode != 0 and "InProgress" in unseen.stderr, unseen.stderr

    start_controller()
    ready = wait("3m")
    assert ready.returncode == 0, ready.stderr
    assert len(account.inventory()) == 2

    (chart / "templates/stray.yaml").write_text(STRAY_SUBNET)
    assert wait("6s").returncode != 0
    eventually(
        "the stall", lambda: "Stalled" in str(get("subnet/stray", "-n", namespace)["status"])
    )
    stalled = wait("6s")
    assert stalled.returncode != 0 and "Failed" in stalled.stderr, stalled.stderr
