"""Limits on filters in a call, and on rules in a security group."""

import re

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
    if request.action in DIRECTIONS:
        group = request.ec2.get_security_group_from_id(request.params.get("GroupId"))
        present = len(getattr(group, DIRECTIONS[request.action])) if group else 0
        added = sum(1 for key in request.params if PEER.search(key))
        if group and present + added > request.settings.rules_per_group:
            message = "The maximum number of rules per security group has been reached."
            return failure(request, "RulesPerSecurityGroupLimitExceeded", message)
    return forward(request)
