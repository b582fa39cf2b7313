import os
import signal
import subprocess
import sys

import pytest

from sandbox.environment import scrubbed
from sandbox.tests.support import (
    eventually,
)


def test_the_users_settings_are_scrubbed():
    kept = dict.fromkeys(["PATH", "STAYPUT_CACHE", "STAYPUT_TEST_LONG", "AWS_LC_SYS_CC"], "x")
    removed = ["AWS_PROFILE", "KUBECONFIG", "KUBERNETES_SERVICE_HOST", "STAYPUT_CLUSTER_NAME"]
    assert scrubbed(kept | dict.fromkeys([*removed, "https_proxy", "ALL_PROXY"], "x")) == kept


def processes_naming(text):
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "args="], capture_output=True, text=True)
    return [line for line in listing.stdout.splitlines() if text in line]


@pytest.mark.parametrize(
    ("stop_signal", "exit_code"), [(None, 7), (signal.SIGINT, 130), (signal.SIGKILL, -9)]
)
def test_nothing_outlives_a_sandbox(tmp_path, stop_signal, exit_code):
    script = 'tail -f "$KUBECONFIG" >/dev/null & kubectl get --raw /readyz; echo; read -r _; exit 7'
    with subprocess.Popen(
        [sys.executable, "-m", "sandbox", "--no-crds", "sh", "-c", script],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as sandbox:
        assert sandbox.stdout.readline() == b"ok\n"
        assert len(processes_naming(str(tmp_path))) == 3
        if stop_signal:
            sandbox.send_signal(stop_signal)
        else:
            sandbox.stdin.close()
        assert sandbox.wait(30) == exit_code
    eventually(lambda: not processes_naming(str(tmp_path)))
    if stop_signal != signal.SIGKILL:
        assert list(tmp_path.iterdir()) == []
