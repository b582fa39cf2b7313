"""Instance refreshes, which moto lacks. One stays in progress until `refreshOutcome` ends it."""

import uuid
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.aws.successes import success
from sandbox.web import Reply

IN_PROGRESS = "InProgress"
DESIRED = "DesiredConfiguration."
PROTECTED = "Preferences.ScaleInProtectedInstances"
FORGOTTEN = "Forgotten"


@dataclass
class Refresh:
    started_by: AwsRequest
    status: str = IN_PROGRESS
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def configuration(self) -> dict[str, str]:
        """As the parameters of an update."""
        params = self.started_by.params.items()
        return {key.removeprefix(DESIRED): it for key, it in params if key.startswith(DESIRED)}

    @property
    def template(self) -> dict[str, str]:
        """A template inside a mixed instances policy is shown as if it stood alone."""
        named = {key.rpartition(".")[2]: value for key, value in self.configuration.items()}
        return {key: named[key] for key in ("LaunchTemplateId", "Version") if key in named}

    def describe(self) -> dict[str, object]:
        return {
            "InstanceRefreshId": self.id,
            "Status": self.status,
            "DesiredConfiguration": {"LaunchTemplate": self.template},
        }

    def finish(self, forward: Forward) -> None:
        """The group gets the desired configuration only now, and all its instances are new."""
        request, action = self.started_by, "UpdateAutoScalingGroup"
        group = request.group
        params = {"Action": action, "AutoScalingGroupName": group.name} | self.configuration
        forward(replace(request, action=action, params=params))
        old = [it.instance_id for it in group.instances if not self._spares(it)]
        if old:
            request.ec2.terminate_instances(old)
            request.autoscaling.notify_terminate_instances(old)

    def begin(self) -> None:
        """One instance has the new version at once, and keeps it if the refresh is cancelled."""
        members = [it for it in self.started_by.group.instances if not self._spares(it)]
        if len(members) > 1:
            members[0].instance.launched_with = self.template

    def outcome(self, wanted: str) -> str:
        """By default AWS waits for protected instances, and in the end gives up."""
        waits = self.started_by.params.get(PROTECTED, "Wait") == "Wait"
        is_stuck = waits and any(map(self._spares, self.started_by.group.instances))
        return "Failed" if is_stuck and wanted == "Successful" else wanted

    def _spares(self, member: Any) -> bool:
        is_protected = bool(member.protected_from_scale_in)
        return is_protected and self.started_by.params.get(PROTECTED) != "Refresh"


class InstanceRefreshes:
    def __init__(self) -> None:
        self._by_arn: dict[str, list[Refresh]] = defaultdict(list)

    def __call__(self, request: AwsRequest, forward: Forward) -> Reply:
        if request.service != "autoscaling":
            return forward(request)
        self._advance(request, forward)
        if request.action not in ("StartInstanceRefresh", "DescribeInstanceRefreshes"):
            return forward(request)
        if request.group is None:
            return failure(request, "ValidationError", "AutoScalingGroup name not found.")
        refreshes = self._by_arn[request.group.arn]
        if request.action == "DescribeInstanceRefreshes":
            return success(request, {"InstanceRefreshes": [it.describe() for it in refreshes]})
        if refreshes and refreshes[0].status == IN_PROGRESS:
            return failure(request, "InstanceRefreshInProgress", "A refresh is in progress.")
        refreshes.insert(0, Refresh(request))
        if request.settings.refresh_outcome == IN_PROGRESS:
            refreshes[0].begin()
        return success(request, {"InstanceRefreshId": refreshes[0].id})

    def _advance(self, request: AwsRequest, forward: Forward) -> None:
        if request.settings.refresh_outcome == FORGOTTEN:
            self._by_arn.clear()
        for group in request.autoscaling.autoscaling_groups.values():
            for refresh in self._by_arn.get(group.arn, []):
                if refresh.status == IN_PROGRESS:
                    refresh.status = refresh.outcome(request.settings.refresh_outcome)
                    if refresh.status == "Successful":
                        refresh.finish(forward)
