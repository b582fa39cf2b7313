"""EC2 clears host bits and writes IPv6 in lower case."""

from contextlib import suppress
from ipaddress import ip_network

from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

CIDR_PARAMETERS = ("CidrIp", "CidrIpv4", "CidrIpv6", "CidrBlock")


def canonical_cidrs(request: AwsRequest, forward: Forward) -> Reply:
    for key, value in request.params.items():
        if key.endswith(CIDR_PARAMETERS) and "/" in value:
            # moto has the right error for a malformed one.
            with suppress(ValueError):
                request.params[key] = str(ip_network(value, strict=False))
    return forward(request)
