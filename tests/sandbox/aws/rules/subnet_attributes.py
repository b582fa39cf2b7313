"""The attributes of a subnet that moto forgets or gets wrong."""

from sandbox.aws.documents import editing
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def subnet_attributes(request: AwsRequest, forward: Forward) -> Reply:
    if request.action == "CreateSubnet" and request.params.get("Ipv6Native") == "true":
        return _create_without_ipv4(request, forward)
    if request.action == "AssociateSubnetCidrBlock" and _has_ipv6_range(request):
        return failure(request, "CidrLimitExceeded", "The subnet already has an IPv6 CIDR block.")
    if request.action != "ModifySubnetAttribute":
        return forward(request)
    reply = forward(request)
    for subnet in request.ec2.describe_subnets(filters={"subnet-id": [request.params["SubnetId"]]}):
        names = subnet.private_dns_name_options_on_launch
        if value := request.params.get("EnableDns64.Value"):
            subnet.enable_dns64 = value == "true"
        if value := request.params.get("EnableResourceNameDnsAAAARecordOnLaunch.Value"):
            names["EnableResourceNameDnsAAAARecord"] = value == "true"
        if value := request.params.get("PrivateDnsHostnameTypeOnLaunch"):
            names["HostnameType"] = value
    return reply


def _has_ipv6_range(request: AwsRequest) -> bool:
    subnets = request.ec2.describe_subnets(filters={"subnet-id": [request.params["SubnetId"]]})
    ranges = [it for subnet in subnets for it in subnet.ipv6_cidr_block_associations.values()]
    return any(it["ipv6CidrBlockState"]["State"] == "associated" for it in ranges)


def _create_without_ipv4(request: AwsRequest, forward: Forward) -> Reply:
    """moto counts the IPv6 addresses instead, which overflows the SDK's integer."""
    reply = forward(request)
    if reply.ok:
        with editing(reply) as root:
            request.ec2.get_subnet(root.findtext("subnet/subnetId"))._available_ip_addresses = 0
            for count in root.iter("availableIpAddressCount"):
                count.text = "0"
    return reply
