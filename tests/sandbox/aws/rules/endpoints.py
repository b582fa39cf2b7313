"""The changes to an endpoint that moto accepts and forgets."""

import json
from typing import Any

from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def endpoints(request: AwsRequest, forward: Forward) -> Reply:
    if request.action != "ModifyVpcEndpoint":
        return forward(request)
    reply = forward(request)
    if reply.ok:
        endpoint = request.ec2.vpc_end_points[request.params["VpcEndpointId"]]
        if value := request.params.get("PrivateDnsEnabled"):
            endpoint.private_dns_enabled = value == "true"
        if request.params.get("ResetPolicy") == "true":
            endpoint.policy_document = json.dumps(endpoint.DEFAULT_POLICY)
        if endpoint.destination_prefix_list_id:
            _move_routes(request.ec2, endpoint)
    return reply


def _move_routes(ec2: Any, endpoint: Any) -> None:
    destination = {"destination_prefix_list_id": endpoint.destination_prefix_list_id}
    for table in ec2.route_tables.values():
        has_route = any(route.gateway is endpoint for route in table.routes)
        if table.id in endpoint.route_table_ids:
            ec2.create_route(table.id, None, gateway_id=endpoint.id, **destination)
        elif has_route:
            ec2.delete_route(table.id, None, **destination)
