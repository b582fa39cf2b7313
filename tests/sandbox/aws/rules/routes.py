"""Routes and associations depend on what they point to."""

from typing import Any

from sandbox.aws import backends
from sandbox.aws.documents import editing
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply


def routes(request: AwsRequest, forward: Forward) -> Reply:
    if request.action in ("CreateRoute", "ReplaceRoute"):
        table = request.ec2.route_tables.get(request.params.get("RouteTableId"))
        gateway = request.ec2.internet_gateways.get(request.params.get("GatewayId"))
        if table and gateway and gateway.id not in _working_gateways(request.ec2, table.vpc_id):
            names = f"route table {table.id} and network gateway {gateway.id}"
            return failure(
                request, "InvalidParameterValue", f"{names} belong to different networks"
            )
    reply = forward(request)
    if reply.ok and request.action == "DescribeRouteTables":
        _show_blackholes(request.ec2, reply)
    if reply.ok and request.action == "DeleteSubnet":
        for table in request.ec2.route_tables.values():
            for association, subnet_id in list(table._associations.items()):
                if subnet_id == request.params["SubnetId"]:
                    del table._associations[association]
    return reply


def _working_gateways(ec2: Any, vpc_id: str | None) -> set[str]:
    attached = [item for item in ec2.internet_gateways.values() if item.vpc]
    return {item.id for item in attached if item.vpc.id == vpc_id} | {
        item.id for item in backends.live_nat_gateways(ec2)
    }


def _show_blackholes(ec2: Any, reply: Reply) -> None:
    with editing(reply) as root:
        for table in root.findall("routeTableSet/item"):
            working = _working_gateways(ec2, table.findtext("vpcId"))
            for route in table.findall("routeSet/item"):
                target = route.findtext("natGatewayId") or route.findtext("gatewayId", "")
                if target.startswith(("nat-", "igw-")) and target not in working:
                    for state in route.findall("state"):
                        state.text = "blackhole"
