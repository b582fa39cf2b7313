"""Launch templates: current tags, tags kept out of the data, and errors for unknown IDs."""

from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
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
    for template_id in reply.created:
        # moto copies the template's own tags into its first version.
        data = templates[template_id].versions[0].data
        specifications = data.pop("TagSpecifications", [])
        if kept := [it for it in specifications if it["ResourceType"] != "launch-template"]:
            data["TagSpecifications"] = kept
    return reply
