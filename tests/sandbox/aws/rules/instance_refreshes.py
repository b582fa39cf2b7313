"""Instance refreshes, which moto lacks. One stays in progress until `refreshOutcome` ends it."""

import uuid
from collections import defaultdict
from dataclasses import dataclass, field, replace

from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.aws.successes import success
from sandbox.web import Reply

IN_PROGRESS = "InProgress"
DESIRED = "DesiredConfiguration."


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

    def describe(self) -> dict[str, object]:
        """A template inside a mixed instances policy is shown as if it stood alone."""
        named = {key.rpartition(".")[2]: value for key, value in self.configuration.items()}
        template = {key: named[key] for key in ("LaunchTemplateId", "Version") if key in named}
        return {
            "InstanceRefreshId": self.id,
            "Status": self.status,
            "DesiredConfiguration": {"LaunchTemplate": template},
        }

    def finish(self, forward: Forward) -> None:
        """The group gets the desired configuration only now, and all its instances are new."""
        request, action = self.started_by, "UpdateAutoScalingGroup"
        group = request.group
        params = {"Action": action, "AutoScalingGroupName": group.name} | self.configuration
        forward(replace(request, action=action, params=params))
        old = [member.instance_id for member in group.instances]
        if old:
            request.ec2.terminate_instances(old)
            request.autoscaling.notify_terminate_instances(old)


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
        return success(request, {"InstanceRefreshId": refreshes[0].id})

    def _advance(self, request: AwsRequest, forward: Forward) -> None:
        for group in request.autoscaling.autoscaling_groups.values():
            for refresh in self._by_arn.get(group.arn, []):
                if refresh.status == IN_PROGRESS:
                    refresh.status = request.settings.refresh_outcome
                    if refresh.status == "Successful":
                        refresh.finish(forward)
