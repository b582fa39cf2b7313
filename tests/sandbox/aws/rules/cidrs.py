"""EC2 clears host bits and writes IPv6 in lower case. An old rule may still have its host bits."""

from contextlib import suppress
from ipaddress import ip_network

from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

CIDR_PARAMETERS = ("CidrIp", "CidrIpv4", "CidrIpv6", "CidrBlock")


def canonical_cidrs(request: AwsRequest, forward: Forward) -> Reply:
    for key, value in request.params.items():
        if key.endswith(CIDR_PARAMETERS) and "/" in value and not _is_stored(request, value):
            # moto has the right error for a malformed one.
            with suppress(ValueError):
                request.params[key] = str(ip_network(value, strict=False))
    return forward(request)


def _is_stored(request: AwsRequest, cidr: str) -> bool:
    if not request.action.startswith(("RevokeSecurityGroup", "UpdateSecurityGroupRule")):
        return False
    group = request.ec2.get_security_group_from_id(request.params.get("GroupId"))
    rules = group.ingress_rules + group.egress_rules if group else []
    return any(cidr in rule.ip_range.values() for rule in rules)
