"""Eventual consistency of new resources: hidden for a while, or found, missing, found."""

import time
from dataclasses import dataclass

from sandbox.aws import inventory
from sandbox.aws.documents import editing
from sandbox.aws.failures import failure
from sandbox.aws.inventory import Resource
from sandbox.aws.listings import LISTINGS
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

NOT_FOUND = {
    "Vpc": "InvalidVpcID.NotFound",
    "Subnet": "InvalidSubnetID.NotFound",
    "InternetGateway": "InvalidInternetGatewayID.NotFound",
    "ElasticIp": "InvalidAllocationID.NotFound",
    "NatGateway": "NatGatewayNotFound",
    "RouteTable": "InvalidRouteTableID.NotFound",
    "VpcEndpoint": "InvalidVpcEndpointId.NotFound",
    "SecurityGroup": "InvalidGroup.NotFound",
    "Instance": "InvalidInstanceID.NotFound",
    "KeyPair": "InvalidKeyPair.NotFound",
    "Volume": "InvalidVolume.NotFound",
    "LaunchTemplate": "InvalidLaunchTemplateId.NotFound",
}

# The parameter by which a read names one, and the listing with its element and name.
IAM_KINDS = {
    "IamPolicy": ("PolicyArn", "ListPolicies", "Policies", "PolicyName"),
    "IamRole": ("RoleName", "ListRoles", "Roles", "RoleName"),
    "InstanceProfile": (
        "InstanceProfileName",
        "ListInstanceProfiles",
        "InstanceProfiles",
        "InstanceProfileName",
    ),
}
IAM_LISTINGS = {action: (f"*/{items}", name) for _, action, items, name in IAM_KINDS.values()}


@dataclass
class Newcomer:
    resource: Resource
    visible_at: float
    next_reads: list[bool]
    """Whether each coming read finds it, once it is visible at all."""

    def is_found(self) -> bool:
        if time.monotonic() < self.visible_at:
            return False
        return self.next_reads.pop(0) if self.next_reads else True

    def is_settled(self) -> bool:
        return not self.next_reads and time.monotonic() >= self.visible_at


class Visibility:
    def __init__(self) -> None:
        self._newcomers: dict[str, Newcomer] = {}

    def __call__(self, request: AwsRequest, forward: Forward) -> Reply:
        if not request.settings.hidden_seconds and not request.settings.flicker:
            self._newcomers.clear()
            return forward(request)
        reply = forward(request)
        if reply.created:
            self._welcome(request, reply.created)
        if request.is_write or request.is_exempt:
            return reply

        self._newcomers = {key: new for key, new in self._newcomers.items() if not new.is_settled()}
        named = {
            key: error
            for key, new in self._newcomers.items()
            if (error := _error_if_named(request, new.resource))
        }
        for key, error in named.items():
            if not self._newcomers[key].is_found():
                return error
        if reply.ok and self._newcomers and not named:
            self._leave_out_of_listing(request, reply)
        return reply

    def _welcome(self, request: AwsRequest, created: list[str]) -> None:
        visible_at = time.monotonic() + request.settings.hidden_seconds
        for resource in inventory.resources(request.account_id):
            if resource.id in created:
                next_reads = [True, False] if request.settings.flicker else []
                self._newcomers[resource.id] = Newcomer(resource, visible_at, next_reads)

    def _leave_out_of_listing(self, request: AwsRequest, reply: Reply) -> None:
        if request.action == "ListBuckets":
            element, id_path = "Buckets", "Name"
        elif request.action == "DescribeAutoScalingGroups":
            element, id_path = "*/AutoScalingGroups", "AutoScalingGroupName"
        elif request.action in IAM_LISTINGS:
            element, id_path = IAM_LISTINGS[request.action]
        elif listing := LISTINGS.get(request.action):
            element, id_path = listing.element, listing.resource_id
        else:
            return
        with editing(reply) as root:
            for items in root.findall(element):
                listed = {item.findtext(id_path, "") for item in items} & self._newcomers.keys()
                missing = {key for key in listed if not self._newcomers[key].is_found()}
                items[:] = [item for item in items if item.findtext(id_path) not in missing]


def _error_if_named(request: AwsRequest, resource: Resource) -> Reply | None:
    """A read that names a missing resource fails, where a filter only leaves it out."""
    message = f"{resource.id} does not exist."
    if resource.kind == "AutoScalingGroup":
        return None
    if resource.kind == "Bucket":
        return (
            failure(request, "NoSuchBucket", message, 404)
            if request.bucket == resource.id
            else None
        )
    if resource.kind in IAM_KINDS:
        name = request.params.get(IAM_KINDS[resource.kind][0], "").rpartition("/")[2]
        return failure(request, "NoSuchEntity", message, 404) if name == resource.id else None
    for key, value in request.params.items():
        if value == resource.id and not key.startswith("Filter."):
            return failure(request, NOT_FOUND[resource.kind], message)
        if value == resource.name and key.startswith("LaunchTemplateName"):
            return failure(request, "InvalidLaunchTemplateName.NotFoundException", message)
    return None
