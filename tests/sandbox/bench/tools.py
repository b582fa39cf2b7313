"""The two programs, and what their processes use."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from sandbox.client import SandboxAccount
from sandbox.errors import SandboxError
from sandbox.processes import process_group

PATIENCE_SECONDS = 3600
FAST = "--aws-rate-percent 50000"
# For making what is not itself timed.
HURRY = f"{FAST} --refresh-interval 1h"
PROVIDER = {"aws": {"skip_metadata_api_check": "true", "s3_use_path_style": True}}

Calls = list[dict[str, Any]]


def aws_calls(calls: Calls, label: str) -> Calls:
    return [it for it in calls if it["label"] == label and it["service"] != "kubernetes"]


@dataclass(frozen=True)
class Usage:
    calls: Calls
    cpu_seconds: float
    peak_mib: float
    """Of the largest of its processes."""
    succeeded: bool


class Controller:
    def __init__(self, process: "subprocess.Popen[bytes]", log: Path) -> None:
        self._process, self._log = process, log
        self.wait_for("the controller to start", lambda: "watching" in log.read_text())
        self._address = json.loads(log.read_text().partition("\n")[0])["address"]

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def resident_mib(self) -> float:
        return self._memory("VmRSS")

    def peak_mib(self) -> float:
        return self._memory("VmHWM")

    def ready_objects(self) -> int:
        try:
            with urlopen(f"http://{self._address}/metrics") as reply:
                metrics = reply.read().decode()
        except OSError as error:
            raise self._failure(f"the controller's metrics did not answer ({error})") from error
        return sum(map(int, re.findall(r'^stayput_objects\{.*"ready"\} (\d+)', metrics, re.M)))

    def await_calm(self) -> None:
        """Returns after three seconds in which it has used next to no CPU."""
        before = -1.0
        while (used := self.cpu_seconds()) - before > 0.05:
            before = used
            time.sleep(3)

    def wait_for(self, what: str, probe: Callable[[], object], pause: float = 0.1) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not probe():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise self._failure(f"waited in vain for {what}")
            time.sleep(pause)

    def _failure(self, what: str) -> SandboxError:
        return SandboxError(f"{what}. The log ends:\n{self._log.read_text()[-3000:]}")

    def _memory(self, name: str) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition(f"{name}:")[2].split()[0]) / 1024


@dataclass(frozen=True)
class Tools:
    binary: Path
    terraform_prefix: Path
    directory: Path

    @contextmanager
    def controller(
        self, namespace: str, variables: dict[str, str], flags: str = ""
    ) -> Iterator[Controller]:
        command = ["env", *(f"{name}={value}" for name, value in variables.items())]
        command += [str(self.binary), "run", "--cluster-name=bench", "--http-address=127.0.0.1:0"]
        command += [f"--watch-namespaces={namespace}", *flags.split()]
        log = self.directory / f"{namespace}.log"
        with log.open("wb") as output, process_group(command, output) as process:
            yield Controller(process, log)

    def terraform(self, resources: dict[str, Any]) -> tuple[Usage, Usage]:
        """What it takes to make the resources in a fresh account, and to find them unchanged."""
        account = SandboxAccount()
        module = self.directory / account.id
        module.mkdir()
        (module / "main.tf.json").write_text(
            json.dumps({"provider": PROVIDER, "resource": resources})
        )
        self._terraform(account, "init", f"-plugin-dir={self.terraform_prefix}/plugins")
        applied = latest = self._terraform(account, "apply", "-auto-approve", check=False)
        # Now and then it sends a rule's call twice, and fails that group. Mending is not counted.
        for is_last in (False, False, True):
            if not latest.succeeded:
                latest = self._terraform(account, "apply", "-auto-approve", check=is_last)
        return applied, self._terraform(account, "plan", "-detailed-exitcode")

    def _terraform(self, account: SandboxAccount, *arguments: str, check: bool = True) -> Usage:
        module, mark = self.directory / account.id, account.mark()
        variables = os.environ | {
            "AWS_ACCESS_KEY_ID": f"terraform-{account.id}",
            "CHECKPOINT_DISABLE": "1",
            "HOME": str(module),
            # S3 Control puts the account's ID before the host name, which only a proxy can take.
            "HTTP_PROXY": os.environ["AWS_ENDPOINT_URL"],
            "HTTPS_PROXY": os.environ["AWS_ENDPOINT_URL"],
            "NO_PROXY": "",
        }
        command = [f"{self.terraform_prefix}/bin/terraform", *arguments, "-no-color"]
        with (module / "log").open("wb") as log:
            process = subprocess.Popen(command, cwd=module, env=variables, stdout=log, stderr=log)
            # This takes in the provider, which Terraform has waited for.
            _, process.returncode, used = os.wait4(process.pid, 0)
        if check and process.returncode != 0:
            tail = (module / "log").read_text()[-3000:]
            raise SandboxError(f"terraform {arguments[0]} failed:\n{tail}")
        calls = aws_calls(account.calls(mark), "terraform")
        cpu_seconds = used.ru_utime + used.ru_stime
        return Usage(calls, cpu_seconds, used.ru_maxrss / 1024, process.returncode == 0)
