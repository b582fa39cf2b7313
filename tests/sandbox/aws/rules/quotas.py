"""Limits on filters in a call, rules in a security group and routes in a table."""

import re
from typing import Any

from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

MOST_FILTER_VALUES = 200
LONGEST_FILTER_VALUE = 255
FILTER_VALUE = re.compile(r"Filter\.\d+\.Value\.\d+")
PEER = re.compile(r"(^|\.)(CidrIp|CidrIpv6|PrefixListId)$|\.Groups\.\d+\.GroupId$")
DIRECTIONS = {
    "AuthorizeSecurityGroupIngress": "ingress_rules",
    "AuthorizeSecurityGroupEgress": "egress_rules",
}


def filter_quota(request: AwsRequest, forward: Forward) -> Reply:
    values = [value for key, value in request.params.items() if FILTER_VALUE.fullmatch(key)]
    if len(values) > MOST_FILTER_VALUES or any(len(v) > LONGEST_FILTER_VALUE for v in values):
        return failure(request, "FilterLimitExceeded", "Too many filter values, or one too long.")
    return forward(request)


def rule_quota(request: AwsRequest, forward: Forward) -> Reply:
    group = request.action in DIRECTIONS and request.ec2.get_security_group_from_id(
        request.params.get("GroupId")
    )
    if group:
        rules = getattr(group, DIRECTIONS[request.action])
        peers = [rule.prefix_list_id for rule in rules]
        peers += [value for key, value in request.params.items() if PEER.search(key)]
        if _weight(request.ec2, peers) > request.settings.rules_per_group:
            message = "The maximum number of rules per security group has been reached."
            return failure(request, "RulesPerSecurityGroupLimitExceeded", message)
    return forward(request)


def route_quota(request: AwsRequest, forward: Forward) -> Reply:
    table = request.action == "CreateRoute" and request.ec2.route_tables.get(
        request.params.get("RouteTableId")
    )
    if table:
        lists = [route.destination_prefix_list for route in table.routes if not route.local]
        destinations = [prefix_list and prefix_list.id for prefix_list in lists]
        destinations.append(request.params.get("DestinationPrefixListId"))
        if _weight(request.ec2, destinations) > request.settings.routes_per_table:
            message = "The maximum number of routes has been reached."
            return failure(request, "RouteLimitExceeded", message)
    return forward(request)


def _weight(ec2: Any, names: list[str | None]) -> int:
    """A prefix list counts as the most entries that it may hold, and anything else as one."""
    lists = [ec2.managed_prefix_lists.get(name) for name in names]
    return sum(int(prefix_list and prefix_list.max_entries or 1) for prefix_list in lists)
