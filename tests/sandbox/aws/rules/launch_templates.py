"""Launch templates: current tags, tags kept out of the data, source versions and unknown IDs."""

from moto.ec2.utils import parse_user_data

from sandbox.aws import backends
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.errors import BadRequest
from sandbox.web import Reply


def launch_templates(request: AwsRequest, forward: Forward) -> Reply:
    if request.service != "ec2" or "LaunchTemplate" not in request.action:
        return forward(request)
    templates = request.ec2.launch_templates
    for key, template_id in request.params.items():
        if key.startswith("LaunchTemplateId") and template_id not in templates:
            message = f"The launch template {template_id} does not exist."
            return failure(request, "InvalidLaunchTemplateId.NotFound", message)

    if request.action == "DescribeLaunchTemplates":
        # moto lists the tags that a template was created with.
        for template in templates.values():
            tags = request.ec2.tags.get(template.id, {})
            template.tags = [{"key": key, "value": value} for key, value in tags.items()]
    reply = forward(request)
    if reply.ok and request.action == "CreateLaunchTemplateVersion":
        _complete_version(request)
    for template_id in reply.created:
        # moto copies the template's own tags into its first version.
        data = templates[template_id].versions[0].data
        specifications = data.pop("TagSpecifications", [])
        if kept := [it for it in specifications if it["ResourceType"] != "launch-template"]:
            data["TagSpecifications"] = kept
    return reply


def _complete_version(request: AwsRequest) -> None:
    ec2, name = request.ec2, request.params.get("LaunchTemplateName")
    template_id = request.params.get("LaunchTemplateId") or ec2.get_launch_template_by_name(name).id
    template = ec2.launch_templates[template_id]
    version = template.versions[-1]
    # moto cannot launch from user data in the form that it stores here.
    if "UserData" in version.data:
        version.data["UserData"] = parse_user_data(version.data["UserData"])
    if source := request.params.get("SourceVersion"):
        earlier = template.versions[-2] if source == "$Latest" else template.get_version(source)
        version.data = earlier.data | version.data


def plant_versions(account_id: str, template_id: str, count: int) -> int:
    """Copies the newest version, far faster than as many calls could. Gives the last number."""
    for ec2 in backends.ec2_in_used_regions(account_id):
        if template := ec2.launch_templates.get(template_id):
            for _ in range(count):
                template.create_version(template.versions[-1].data, "")
            return int(template.latest_version_number)
    raise BadRequest(f"there is no launch template {template_id}")
