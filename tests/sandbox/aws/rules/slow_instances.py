"""Instances that stay pending or shutting-down for a while."""

import time
from dataclasses import dataclass

from sandbox.aws import backends
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


@dataclass(frozen=True)
class Transition:
    name: str
    code: int
    leads_to: str
    ends_at: float


class SlowInstances:
    def __init__(self) -> None:
        self._transitions: dict[str, Transition] = {}

    def __call__(self, request: AwsRequest, forward: Forward) -> Reply:
        if request.service != "ec2":
            return forward(request)
        if request.action in ("RunInstances", "TerminateInstances"):
            return self._begin_transitions(request, forward)
        if (
            self._transitions
            and not request.is_exempt
            and (not request.is_write or request.action.startswith("Delete"))
        ):
            return self._in_transition(request, forward)
        return forward(request)

    def _begin_transitions(self, request: AwsRequest, forward: Forward) -> Reply:
        before = {instance.id for instance in backends.live_instances(request.ec2)}
        reply = forward(request)
        after = {instance.id for instance in backends.live_instances(request.ec2)}
        now, settings = time.monotonic(), request.settings
        pending = Transition("pending", 0, "running", now + settings.pending_seconds)
        ending = Transition("shutting-down", 32, "terminated", now + settings.shutting_down_seconds)
        self._transitions |= dict.fromkeys(after - before, pending)
        self._transitions |= dict.fromkeys(before - after, ending)
        return reply

    def _in_transition(self, request: AwsRequest, forward: Forward) -> Reply:
        """Changes moto's own state for one call, so that filters and dependencies agree with it."""
        now = time.monotonic()
        self._transitions = {key: it for key, it in self._transitions.items() if now < it.ends_at}
        settled = []
        for instance in backends.instances(request.ec2).values():
            transition, state = self._transitions.get(instance.id), instance.instance_state
            if transition and state.name == transition.leads_to:
                settled.append((state, state.name, state.code))
                state.name, state.code = transition.name, transition.code
        try:
            return forward(request)
        finally:
            for state, name, code in settled:
                state.name, state.code = name, code
