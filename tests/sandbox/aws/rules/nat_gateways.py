"""A NAT gateway can fail after a 200, and a deleted one gives up its address."""

from typing import Any

from sandbox.aws import backends
from sandbox.aws.documents import parse_xml
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def nat_gateways(request: AwsRequest, forward: Forward) -> Reply:
    if request.action == "CreateNatGateway":
        return _create(request, forward)
    if request.action != "DeleteNatGateway":
        return forward(request)
    gateway = request.ec2.nat_gateways.get(request.params.get("NatGatewayId"))
    if gateway is None:
        return failure(request, "NatGatewayNotFound", "The NAT gateway was not found.")
    _remove_interface(request.ec2, gateway)
    return forward(request)


def _create(request: AwsRequest, forward: Forward) -> Reply:
    ec2, allocation_id = request.ec2, request.params.get("AllocationId")
    is_taken = any(item.id == allocation_id and item.association_id for item in ec2.addresses)
    if is_taken:
        del request.params["AllocationId"]
    reply = forward(request)
    if not reply.ok:
        return reply
    gateway = ec2.nat_gateways[parse_xml(reply.body).findtext("natGateway/natGatewayId")]
    gateway._eni.description = f"Interface for NAT Gateway {gateway.id}"
    if private_ip := request.params.get("PrivateIpAddress"):
        gateway.address_set[0]["privateIp"] = private_ip
    if is_taken:
        message = f"Elastic IP address [{allocation_id}] is already associated"
        _fail(ec2, gateway, "Resource.AlreadyAssociated", message)
    elif allocation_id and not backends.has_internet_gateway(ec2, gateway.vpc_id):
        message = f"Network {gateway.vpc_id} has no Internet gateway attached"
        _fail(ec2, gateway, "Gateway.NotAttached", message)
    return reply


def _fail(ec2: Any, gateway: Any, code: str, message: str) -> None:
    gateway.state, gateway.failure_code, gateway.failure_message = "failed", code, message
    _remove_interface(ec2, gateway)


def _remove_interface(ec2: Any, gateway: Any) -> None:
    for address in ec2.addresses:
        if address.eni is gateway._eni:
            ec2.disassociate_address(address=address.public_ip)
    ec2.enis.pop(gateway._eni.id, None)
