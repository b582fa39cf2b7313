"""The small keep-alive HTTP server under both proxies and the control API."""

import json
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import responses
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

LOOPBACK = "127.0.0.1"
FRAMING_HEADERS = {"connection", "content-length", "transfer-encoding", "expect"}


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    error_code: str | None = None
    created: list[str] = field(default_factory=list)
    replayed: bool = False

    @property
    def ok(self) -> bool:
        return self.status < 300


def json_reply(value: object, status: int = 200) -> Reply:
    return Reply(status, json.dumps(value).encode(), {"content-type": "application/json"})


def end_to_end(headers: list[tuple[str, str]]) -> dict[str, str]:
    """Headers by lower-case name, without those that describe one connection."""
    return {name.lower(): value for name, value in headers if name.lower() not in FRAMING_HEADERS}


def shut_down(connection: socket.socket) -> None:
    """Wakes any thread that is blocked on the socket. Goes under TLS, which is not thread-safe."""
    with suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)


class Exchange(BaseHTTPRequestHandler):
    """One request, and the means to answer it or hang up."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"
    body: bytes

    def _serve(self) -> None:
        self.body = self._read_body()
        self.server.application(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _read_body(self) -> bytes:
        if "chunked" not in self.headers.get("transfer-encoding", ""):
            return self._read_exactly(int(self.headers.get("content-length", 0)))
        body = b""
        while size := int(self.rfile.readline().split(b";")[0], 16):
            body += self._read_exactly(size)
            self.rfile.readline()
        while self.rfile.readline().strip():
            pass
        return body

    def _read_exactly(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionAbortedError("the caller died in the middle of its request")
        return data

    def head(self, status: int, headers: dict[str, str]) -> bytes:
        lines = [f"{self.protocol_version} {status} {responses.get(status, '')}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        return "\r\n".join([*lines, "", ""]).encode("latin-1")

    def send(self, reply: Reply) -> None:
        head = self.head(reply.status, reply.headers | {"content-length": str(len(reply.body))})
        try:
            # One write, since each waits its turn behind the thread that runs moto.
            self.wfile.write(head if self.command == "HEAD" else head + reply.body)
        except OSError:
            # Tests kill callers on purpose.
            self.hang_up()

    def hang_up(self) -> None:
        self.close_connection = True
        shut_down(self.connection)


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, application: Callable[[Exchange], None]) -> None:
        super().__init__((LOOPBACK, 0), Exchange)
        self.application = application

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def serving(application: Callable[[Exchange], None]) -> Iterator[str]:
    """Serves on a free port, and gives the URL."""
    with Server(application) as server:
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_address[1]}"
        finally:
            server.shutdown()
