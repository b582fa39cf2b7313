"""An instance in a group keeps the template version that it was launched with."""

from typing import Any

from sandbox.aws.documents import editing
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def instance_versions(request: AwsRequest, forward: Forward) -> Reply:
    if request.service != "autoscaling":
        return forward(request)
    groups = request.autoscaling.autoscaling_groups
    _note_launches(groups)
    reply = forward(request)
    _note_launches(groups)
    if request.action == "DescribeAutoScalingGroups" and reply.ok:
        launched = {
            member.instance_id: member.instance.launched_with
            for group in groups.values()
            for member in group.instances
        }
        with editing(reply) as root:
            for member in root.iterfind(".//Instances/member"):
                for element in member.iterfind("LaunchTemplate/*"):
                    element.text = launched[member.findtext("InstanceId")].get(element.tag)
    return reply


def _note_launches(groups: dict[str, Any]) -> None:
    for group in groups.values():
        for member in group.instances:
            if not hasattr(member.instance, "launched_with"):
                member.instance.launched_with = _template_of(group)


def _template_of(group: Any) -> dict[str, str]:
    template = group.ec2_launch_template
    if template is None:
        return {}
    mixed = (group.mixed_instances_policy or {}).get("LaunchTemplate", {})
    version = mixed.get("LaunchTemplateSpecification", {}).get("Version")
    number = template.get_version(version or group.launch_template_version or "$Default").number
    return {"LaunchTemplateId": template.id, "Version": str(number)}
