"""Takes one call, to AWS or to Kubernetes, through the record, outages and faults."""

from collections.abc import Callable
from dataclasses import dataclass

from sandbox.accounts import Account
from sandbox.faults import Fault
from sandbox.record import Call
from sandbox.web import Exchange, Reply


@dataclass
class Relay:
    account: Account
    exchange: Exchange
    call: Call
    deliver: Callable[[], Reply]
    failure: Callable[[Fault], Reply]
    send: Callable[[Reply], None]

    def run(self) -> None:
        self.account.record.arrived(self.call)
        if self.account.is_down_for(self.call):
            self.call.fault = "outage"
            self._hang_up("dropped")
        elif not self.account.exempts(self.call.label) and (
            fault := self.account.faults.draw(self.call)
        ):
            self.call.fault = fault.effect
            self._suffer(fault)
        else:
            self._answer(self._land())

    def _suffer(self, fault: Fault) -> None:
        match fault.effect:
            case "failBefore":
                self._answer(self.failure(fault))
            case "failAfter":
                self._land()
                self._answer(self.failure(fault))
            case "dropReply":
                self._land()
                self._hang_up("dropped")
            case "holdBefore":
                self._answer_on_release(self._land)
            case "holdAfter":
                reply = self._land()
                self._answer_on_release(lambda: reply)
            case "deliverLate":
                self.exchange.hang_up()
                with self.account.holds.holding(self.call) as released:
                    if released:
                        self._land()
                    self.call.outcome = "dropped" if released else "discarded"

    def _answer_on_release(self, get_reply: Callable[[], Reply]) -> None:
        with self.account.holds.holding(self.call) as released:
            if not released:
                self._hang_up("discarded")
                return
            reply = get_reply()
            self.call.outcome = "answered"
        # Outside the hold, which a watch would otherwise keep open for as long as it streams.
        self._answer(reply)

    def _land(self) -> Reply:
        reply = self.deliver()
        self.account.record.landed(self.call, reply)
        return reply

    def _answer(self, reply: Reply) -> None:
        self.call.status, self.call.error_code = reply.status, reply.error_code
        self.call.outcome = "answered"
        self.send(reply)

    def _hang_up(self, outcome: str) -> None:
        self.call.outcome = outcome
        self.exchange.hang_up()
