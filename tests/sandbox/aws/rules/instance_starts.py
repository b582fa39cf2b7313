"""Starts that AWS refuses, and starts that it accepts and then gives up."""

from moto.ec2.models.instances import StateReason

from sandbox.aws import backends
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def instance_starts(request: AwsRequest, forward: Forward) -> Reply:
    if request.action != "StartInstances" or not request.is_write:
        return forward(request)
    named = request.numbered("InstanceId")
    instances = [it for it in backends.live_instances(request.ec2) if it.id in named]
    for instance in instances:
        is_optimized = str(instance.ebs_optimized).lower() == "true"
        if instance.instance_type in request.settings.unstartable_types or (
            is_optimized and instance.instance_type.startswith("t2.")
        ):
            message = "The requested configuration is currently not supported."
            return failure(request, "Unsupported", message)
    reply = forward(request)
    if code := request.settings.start_failure:
        for instance in instances:
            instance.stop()
            instance.state_reason = StateReason(f"{code}: Client error on launch", code)
    return reply
