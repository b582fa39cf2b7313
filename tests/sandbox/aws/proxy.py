"""The AWS endpoint: record and faults, then the rules, then moto."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

from sandbox.accounts import Account, Accounts
from sandbox.aws.backends import MOTO_LOCK
from sandbox.aws.emulator import call_moto
from sandbox.aws.failures import failure
from sandbox.aws.long_polls import LongPolls
from sandbox.aws.request import TOKEN_TAG, AwsRequest
from sandbox.aws.rules import honest_aws
from sandbox.aws.rules.rule import Forward
from sandbox.record import Call
from sandbox.relay import Relay
from sandbox.web import Exchange, Reply, end_to_end

REQUEST_ID = re.compile(rb"(<requestid>)[^<]*", re.IGNORECASE)
UNKNOWN_KEY = Reply(
    403,
    b"<ErrorResponse><Error><Code>InvalidClientTokenId</Code><Message>The sandbox takes access "
    b"key IDs of the form LABEL-ACCOUNT, such as user-123456789012.</Message></Error>"
    b"</ErrorResponse>",
    {"content-type": "text/xml"},
)


class AwsProxy:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self._rules: dict[str, Forward] = defaultdict(lambda: honest_aws(call_moto))
        self._long_polls = LongPolls()

    def __call__(self, exchange: Exchange) -> None:
        headers = end_to_end(exchange.headers.items())
        request = AwsRequest.parse(exchange.command, exchange.path, headers, exchange.body)
        if request is None:
            exchange.send(UNKNOWN_KEY)
            return
        account = self._accounts.get(request.account_id)
        Relay(
            account,
            exchange,
            _describe(request),
            deliver=lambda: self._long_polls.deliver(request, partial(self._deliver, account)),
            failure=lambda fault: failure(request, fault.code, fault.message, fault.status),
            send=lambda reply: exchange.send(_with_request_id(reply, request.id)),
        ).run()

    def _deliver(self, account: Account, request: AwsRequest) -> Reply:
        request.settings = account.settings
        with MOTO_LOCK:
            forward = call_moto if request.settings.plain_moto else self._rules[account.id]
            return forward(request)


def _describe(request: AwsRequest) -> Call:
    return Call(
        label=request.caller.label,
        service=request.service,
        action=request.action,
        path=request.path,
        write=request.is_write,
        params=dict(request.params),
        body=request.body.decode(errors="replace") or None,
        request_hash=request.hash,
        region=request.region,
        request_id=request.id,
        client_token=request.params.get("ClientToken"),
        token_tag=request.tags().get(TOKEN_TAG),
        name=request.bucket or None,
    )


def _with_request_id(reply: Reply, request_id: str) -> Reply:
    headers = reply.headers | {"x-amzn-requestid": request_id, "x-amz-request-id": request_id}
    if reply.ok:
        return replace(reply, headers=headers)
    body = REQUEST_ID.sub(rb"\g<1>" + request_id.encode(), reply.body)
    return replace(reply, headers=headers, body=body)
