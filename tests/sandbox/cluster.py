"""A real etcd and kube-apiserver."""

import json
import os
import secrets
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sandbox.errors import SandboxError
from sandbox.processes import process_group
from sandbox.web import LOOPBACK

START_ATTEMPTS = 3
START_TIMEOUT_SECONDS = 180


class ExitedEarly(SandboxError):
    """Most often because something else took a port between its choice and its use."""


class ResumingContext(ssl.SSLContext):
    """Every watch takes a connection, and resuming a session spares it the server's signature."""

    session: ssl.SSLSession | None = None

    def wrap_socket(self, sock: socket.socket, *arguments: Any, **named: Any) -> ssl.SSLSocket:
        named["session"] = self.session
        return super().wrap_socket(sock, *arguments, **named)


@dataclass
class Cluster:
    directory: Path
    port: int
    token: str
    etcd_url: str
    commands: dict[Path, list[str]] = field(default_factory=dict)
    servers: ExitStack = field(default_factory=ExitStack)

    @property
    def certificate(self) -> Path:
        return self.directory / "apiserver.crt"

    @property
    def url(self) -> str:
        return f"https://{LOOPBACK}:{self.port}"

    @cached_property
    def _tls(self) -> ResumingContext:
        context = ResumingContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.certificate)
        return context

    def connect(self, timeout: float | None = None) -> HTTPSConnection:
        return HTTPSConnection(LOOPBACK, self.port, context=self._tls, timeout=timeout)

    def start(self, meanwhile: Callable[[], None]) -> None:
        servers: dict[Path, subprocess.Popen[bytes]] = {}
        for log, command in self.commands.items():
            with log.open("ab") as output:
                servers[log] = self.servers.enter_context(process_group(command, output))
        meanwhile()

        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not self.is_ready():
            for log, server in servers.items():
                if server.poll() is not None:
                    raise ExitedEarly(f"{log.stem} exited:\n{_tail(log)}")
            if time.monotonic() > deadline:
                logs = "\n".join(_tail(log) for log in servers)
                raise SandboxError(f"kube-apiserver did not become ready:\n{logs}")
            time.sleep(0.2)

    @contextmanager
    def stopped(self) -> Iterator[Path]:
        """Stops both servers for a while, and gives etcd's data directory."""
        self.servers.close()
        yield self.directory / "etcd"
        self.start(meanwhile=lambda: None)

    def is_ready(self) -> bool:
        try:
            # The certificate is complete once the port is open.
            socket.create_connection((LOOPBACK, self.port), timeout=5).close()
            return self._serves("/readyz") and self._serves("/api/v1/namespaces/default")
        except (OSError, HTTPException):
            return False

    def _serves(self, path: str) -> bool:
        connection = self.connect(timeout=5)
        try:
            connection.request("GET", path, headers={"Authorization": f"Bearer {self.token}"})
            status = connection.getresponse().status
            self._tls.session = connection.sock.session
            return status == 200
        finally:
            connection.close()

    def write_kubeconfig(self, name: str, server: str) -> Path:
        cluster = {"server": server, "certificate-authority": str(self.certificate)}
        context = {"cluster": "sandbox", "user": "admin", "namespace": "default"}
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self.token}}],
            "contexts": [{"name": "sandbox", "context": context}],
            "current-context": "sandbox",
        }
        path = self.directory / f"{name}.kubeconfig"
        # Renamed into place, as a running process may be reading an earlier copy.
        draft = self.directory / secrets.token_hex()
        draft.write_text(json.dumps(kubeconfig))
        return draft.replace(path)


def program(variable: str) -> str:
    if variable not in os.environ:
        raise SandboxError(f"{variable} is not set: use scripts/sandbox or scripts/test")
    return os.environ[variable]


@contextmanager
def running_cluster(directory: Path, meanwhile: Callable[[], None]) -> Iterator[Cluster]:
    """Starts the servers, and calls `meanwhile` while they come up."""
    for attempt in range(1, START_ATTEMPTS + 1):
        with ExitStack() as stack:
            try:
                cluster = _start(stack, directory / f"cluster-{attempt}", meanwhile)
            except ExitedEarly:
                if attempt == START_ATTEMPTS:
                    raise
                continue
            yield cluster
            return


def _start(stack: ExitStack, directory: Path, meanwhile: Callable[[], None]) -> Cluster:
    directory.mkdir()
    client_port, peer_port, api_port = free_ports(3)
    etcd_url = f"http://{LOOPBACK}:{client_port}"
    cluster = Cluster(directory, api_port, secrets.token_hex(), etcd_url)
    cluster.commands = {
        directory / "etcd.log": _etcd_command(directory, etcd_url, peer_port),
        directory / "kube-apiserver.log": _api_server_command(cluster, etcd_url),
    }
    stack.push(cluster.servers)
    cluster.start(meanwhile)
    return cluster


def _etcd_command(directory: Path, client_url: str, peer_port: int) -> list[str]:
    peer_url = f"http://{LOOPBACK}:{peer_port}"
    return [
        program("SANDBOX_ETCD"),
        f"--data-dir={directory}/etcd",
        f"--listen-client-urls={client_url}",
        f"--advertise-client-urls={client_url}",
        f"--listen-peer-urls={peer_url}",
        f"--initial-advertise-peer-urls={peer_url}",
        f"--initial-cluster=default={peer_url}",
        "--unsafe-no-fsync",
    ]


def _api_server_command(cluster: Cluster, etcd_url: str) -> list[str]:
    tokens = cluster.directory / "tokens.csv"
    tokens.write_text(f"{cluster.token},admin,admin,system:masters\n")
    signing_key = cluster.directory / "service-accounts.key"
    signing_key.write_bytes(
        ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
    )
    return [
        # Memory is plentiful here, and the collector would take CPU from the tests.
        *("env", "GOGC=300"),
        program("SANDBOX_KUBE_APISERVER"),
        f"--etcd-servers={etcd_url}",
        f"--cert-dir={cluster.directory}",
        f"--bind-address={LOOPBACK}",
        f"--advertise-address={LOOPBACK}",
        f"--secure-port={cluster.port}",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/24",
        f"--service-account-issuer={cluster.url}",
        f"--service-account-key-file={signing_key}",
        f"--service-account-signing-key-file={signing_key}",
        f"--token-auth-file={tokens}",
        "--authorization-mode=RBAC",
        "--enable-priority-and-fairness=false",
        # With conda-forge's etcd 3.4, the cache fails every watch that gives no resourceVersion.
        "--watch-cache=false",
    ]


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in sockets]


def _tail(log: Path) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-15:])
