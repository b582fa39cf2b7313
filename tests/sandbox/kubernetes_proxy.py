"""Forwards `/<label>-<account>/...` to the API server as its administrator."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import parse_qsl, urlencode, urlsplit

from sandbox.accounts import Account, Accounts, Caller
from sandbox.cluster import Cluster
from sandbox.record import KUBERNETES, Call, request_hash
from sandbox.relay import Relay
from sandbox.web import Exchange, Reply, end_to_end, json_reply, shut_down

RESOURCE_PATH = re.compile(
    r"/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/(?P<namespace>[^/]+))?"
    r"/(?P<resource>[^/]+)(?:/(?P<name>[^/]+))?(?:/(?P<subresource>[^/]+))?"
)
HOUSEKEEPING = ("events", "leases", "controllerinfos", "selfsubjectreviews")
# The API server closes a connection that has been idle for 90 seconds.
REUSE_SECONDS = 30
PRIVATE_LABEL = "sandbox/private"


@dataclass
class WatchReply(Reply):
    """A reply whose body is still to come."""

    stream: tuple[HTTPSConnection, HTTPResponse] | None = None


class KubernetesProxy:
    def __init__(self, accounts: Accounts, cluster: Cluster) -> None:
        self._accounts = accounts
        self._cluster = cluster
        self._idle_lock = threading.Lock()
        self._idle: list[tuple[float, HTTPSConnection]] = []

    def __call__(self, exchange: Exchange) -> None:
        prefix, _, rest = exchange.path[1:].partition("/")
        caller = Caller.parse(prefix)
        if caller is None:
            exchange.send(_failure(404, "NotFound", "The path must start with /<label>-<account>."))
            return
        account = self._accounts.get(caller.account_id)
        call = _describe(caller, exchange, f"/{rest}")
        Relay(
            account,
            exchange,
            call,
            deliver=lambda: self._forward(exchange, _narrowed(account, call, f"/{rest}"), call),
            failure=lambda fault: _failure(fault.status, fault.code, fault.message),
            send=lambda reply: _send(account, exchange, call, reply),
        ).run()

    def _forward(self, exchange: Exchange, target: str, call: Call) -> Reply:
        headers = end_to_end(exchange.headers.items())
        for name in ("host", "accept-encoding"):
            headers.pop(name, None)
        headers["authorization"] = f"Bearer {self._cluster.token}"
        connection = self._connection()
        try:
            connection.request(exchange.command, target, exchange.body or None, headers)
            response = connection.getresponse()
            reply_headers = end_to_end(response.getheaders())
            if call.action == "WATCH" and response.status == 200:
                return WatchReply(200, headers=reply_headers, stream=(connection, response))
            reply = Reply(response.status, response.read(), reply_headers)
        except (OSError, HTTPException) as error:
            connection.close()
            return _failure(502, "BadGateway", f"The API server did not answer: {error!r}")
        with self._idle_lock:
            self._idle.append((time.monotonic(), connection))
        if not reply.ok and isinstance(status := _decoded(reply.body), dict):
            reply.error_code = status.get("reason")
        return reply

    def _connection(self) -> HTTPSConnection:
        with self._idle_lock:
            while self._idle:
                idle_since, connection = self._idle.pop()
                if time.monotonic() - idle_since < REUSE_SECONDS:
                    return connection
                connection.close()
        return self._cluster.connect()


def _narrowed(account: Account, call: Call, target: str) -> str:
    """Account objects belong to no namespace, so one named default would govern every test."""
    if call.resource != "accounts" or call.name or call.write:
        return target
    is_private = account.settings.private_accounts
    selector = f"{PRIVATE_LABEL}={account.id}" if is_private else f"!{PRIVATE_LABEL}"
    selectors = filter(None, [call.params.get("labelSelector"), selector])
    return f"{call.path}?{urlencode(call.params | {'labelSelector': ','.join(selectors)})}"


def _describe(caller: Caller, exchange: Exchange, target: str) -> Call:
    url = urlsplit(target)
    params = dict(parse_qsl(url.query))
    body = _decoded(exchange.body)
    call = Call(
        label=caller.label,
        service=KUBERNETES,
        action="WATCH" if params.get("watch") in ("true", "1") else exchange.command,
        path=url.path,
        write=exchange.command not in ("GET", "HEAD"),
        params=params,
        body=body,
        request_hash=request_hash(exchange.command, target, body),
    )
    if match := RESOURCE_PATH.fullmatch(url.path):
        call.namespace, call.resource, call.name, call.subresource = match.groups()
        is_probe = call.resource == "accounts" and params.get("limit") == "1"
        call.housekeeping = call.resource in HOUSEKEEPING or is_probe
    return call


def _decoded(body: bytes) -> object:
    try:
        return json.loads(body)
    except ValueError:
        return body.decode(errors="replace") or None


def _failure(status: int, reason: str, message: str) -> Reply:
    document = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure"}
    reply = json_reply(document | {"code": status, "reason": reason, "message": message}, status)
    reply.error_code = reason
    return reply


def _send(account: Account, exchange: Exchange, call: Call, reply: Reply) -> None:
    if not isinstance(reply, WatchReply) or reply.stream is None:
        exchange.send(reply)
        return
    connection, response = reply.stream
    upstream = connection.sock
    pump = threading.Thread(target=_pump, args=(account, exchange, reply, response), daemon=True)
    with account.watches.watching(exchange, call.label), suppress(OSError):
        pump.start()
        # An outage may have begun since the request arrived.
        if not account.is_down_for(call):
            # Returns when the caller goes away, or when the pump or an outage hangs up.
            exchange.connection.recv(1)
    exchange.hang_up()
    shut_down(upstream)
    pump.join()
    connection.close()


def _pump(account: Account, exchange: Exchange, reply: Reply, response: HTTPResponse) -> None:
    with suppress(OSError, HTTPException):
        framing = {"transfer-encoding": "chunked", "connection": "close"}
        exchange.wfile.write(exchange.head(reply.status, reply.headers | framing))
        while True:
            chunk = response.read1()
            account.watches.wait_while_frozen(exchange)
            # The empty chunk at the end of the stream is also HTTP's closing chunk.
            exchange.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            if not chunk:
                break
    exchange.hang_up()
