"""An instance holds its profile by ID, and has it replaced only while it runs."""

from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

REPLACE = "ReplaceIamInstanceProfileAssociation"


def instance_profiles(request: AwsRequest, forward: Forward) -> Reply:
    if request.action not in ("RunInstances", "AssociateIamInstanceProfile", REPLACE):
        return forward(request)
    associations = request.ec2.iam_instance_profile_associations.values()
    named = [it for it in associations if it.association_id == request.params.get("AssociationId")]
    if any(it.instance.state != "running" for it in named):
        return failure(request, "IncorrectState", "The instance is not in a running state.")
    reply = forward(request)
    for association in associations:
        profile = association.iam_instance_profile
        association.instance.iam_instance_profile = {"Arn": profile.arn, "Id": profile.id}
    return reply
