"""Instances that a group launches and that do not come into service."""

from sandbox.aws.documents import editing
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.aws.successes import success
from sandbox.web import Reply


class StuckLaunches:
    def __init__(self) -> None:
        self._stuck: set[str] = set()

    def __call__(self, request: AwsRequest, forward: Forward) -> Reply:
        reason = request.settings.launch_failure
        if reason is None:
            self._stuck.clear()
        if request.service != "autoscaling" or reason is None:
            return forward(request)
        if request.action == "DescribeScalingActivities":
            activity = {"StatusCode": "Failed", "StatusMessage": reason}
            return success(request, {"Activities": [activity]})

        before = _members(request)
        reply = forward(request)
        self._stuck |= _members(request) - before
        if reply.ok and request.action == "DescribeAutoScalingGroups":
            with editing(reply) as root:
                for instance in root.iterfind(".//Instances/member"):
                    if instance.findtext("InstanceId") in self._stuck:
                        for state in instance.iter("LifecycleState"):
                            state.text = "Pending"
        return reply


def _members(request: AwsRequest) -> set[str]:
    groups = request.autoscaling.autoscaling_groups.values()
    return {member.instance_id for group in groups for member in group.instances}
