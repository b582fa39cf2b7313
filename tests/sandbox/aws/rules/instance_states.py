"""Calls that an instance's state does not allow."""

from sandbox.aws import backends
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

ONLY_WHILE_STOPPED = ("InstanceType.Value", "UserData.Value", "EbsOptimized.Value")


def instance_states(request: AwsRequest, forward: Forward) -> Reply:
    if request.action in ("StartInstances", "StopInstances"):
        named, allowed = request.numbered("InstanceId"), ["running", "stopped"]
    elif request.action == "ModifyInstanceAttribute" and any(
        key in request.params for key in ONLY_WHILE_STOPPED
    ):
        named, allowed = [request.params.get("InstanceId", "")], ["stopped"]
    else:
        return forward(request)
    for instance in backends.instances(request.ec2).values():
        if instance.id in named and instance.state not in allowed:
            message = f"The instance '{instance.id}' is {instance.state}."
            return failure(request, "IncorrectInstanceState", message)
    return forward(request)
