import json

from sandbox.tests.support import create_group, create_subnet, create_vpc, refused


def attach_gateway(ec2, vpc):
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    return gateway


def create_nat(ec2, subnet, **extra):
    nat = ec2.create_nat_gateway(SubnetId=subnet, **extra)["NatGateway"]["NatGatewayId"]
    return ec2.describe_nat_gateways(NatGatewayIds=[nat])["NatGateways"][0]


def create_table(ec2, vpc):
    return ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]


def read_table(ec2, table):
    return ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"][0]


def test_subnet_attributes_are_kept(ec2):
    subnet = create_subnet(ec2, create_vpc(ec2))
    on = {"Value": True}
    ec2.modify_subnet_attribute(SubnetId=subnet, EnableDns64=on)
    ec2.modify_subnet_attribute(SubnetId=subnet, EnableResourceNameDnsAAAARecordOnLaunch=on)
    ec2.modify_subnet_attribute(SubnetId=subnet, PrivateDnsHostnameTypeOnLaunch="resource-name")
    read = ec2.describe_subnets(SubnetIds=[subnet])["Subnets"][0]
    names = read["PrivateDnsNameOptionsOnLaunch"]
    assert read["EnableDns64"]
    assert names["EnableResourceNameDnsAAAARecord"]
    assert names["HostnameType"] == "resource-name"


def test_an_ipv6_only_subnet_has_no_addresses_to_count(ec2):
    reply = ec2.create_subnet(VpcId=create_vpc(ec2), Ipv6Native=True, Ipv6CidrBlock="2001:db8::/64")
    read = ec2.describe_subnets(SubnetIds=[reply["Subnet"]["SubnetId"]])["Subnets"][0]
    assert reply["Subnet"]["AvailableIpAddressCount"] == read["AvailableIpAddressCount"] == 0


def test_a_nat_gateway_needs_a_way_out_and_a_free_address(ec2):
    vpc = create_vpc(ec2)
    subnet = create_subnet(ec2, vpc)
    address = {"AllocationId": ec2.allocate_address(Domain="vpc")["AllocationId"]}
    assert create_nat(ec2, subnet, **address)["FailureCode"] == "Gateway.NotAttached"
    gateway = attach_gateway(ec2, vpc)
    nat = create_nat(ec2, subnet, PrivateIpAddress="10.0.0.9", **address)
    assert (nat["State"], nat["NatGatewayAddresses"][0]["PrivateIp"]) == ("available", "10.0.0.9")
    assert create_nat(ec2, subnet, **address)["FailureCode"] == "Resource.AlreadyAssociated"
    with refused("DependencyViolation"):
        ec2.delete_subnet(SubnetId=subnet)
    with refused("DependencyViolation"):
        ec2.detach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    ec2.delete_nat_gateway(NatGatewayId=nat["NatGatewayId"])
    assert "AssociationId" not in ec2.describe_addresses()["Addresses"][0]
    ec2.delete_subnet(SubnetId=subnet)
    with refused("DependencyViolation"):
        ec2.delete_vpc(VpcId=vpc)


def test_routes_and_associations_follow_their_targets(ec2):
    vpc = create_vpc(ec2)
    table, gateway = create_table(ec2, vpc), attach_gateway(ec2, vpc)
    route = {"RouteTableId": table, "DestinationCidrBlock": "0.0.0.0/0", "GatewayId": gateway}
    ec2.create_route(**route)
    ec2.detach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    assert [route["State"] for route in read_table(ec2, table)["Routes"]] == ["active", "blackhole"]
    with refused("InvalidParameterValue"):
        ec2.replace_route(**route)
    subnet = create_subnet(ec2, vpc)
    ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
    ec2.delete_subnet(SubnetId=subnet)
    assert read_table(ec2, table)["Associations"] == []


def test_a_gateway_endpoint_s_routes_follow_its_tables(ec2):
    vpc = create_vpc(ec2)
    old, new = create_table(ec2, vpc), create_table(ec2, vpc)
    endpoint = ec2.create_vpc_endpoint(
        VpcId=vpc, ServiceName="com.amazonaws.us-east-1.s3", RouteTableIds=[old]
    )["VpcEndpoint"]["VpcEndpointId"]
    ec2.modify_vpc_endpoint(
        VpcEndpointId=endpoint, AddRouteTableIds=[new], RemoveRouteTableIds=[old]
    )
    assert [len(read_table(ec2, table)["Routes"]) for table in (old, new)] == [1, 2]


def test_an_interface_endpoint_changes_and_holds_its_group(ec2):
    vpc = create_vpc(ec2)
    group = create_group(ec2, vpc)
    endpoint = ec2.create_vpc_endpoint(
        VpcId=vpc,
        ServiceName="com.amazonaws.us-east-1.sqs",
        VpcEndpointType="Interface",
        SecurityGroupIds=[group],
        PolicyDocument="{}",
    )["VpcEndpoint"]["VpcEndpointId"]
    ec2.modify_vpc_endpoint(VpcEndpointId=endpoint, PrivateDnsEnabled=False, ResetPolicy=True)
    read = ec2.describe_vpc_endpoints()["VpcEndpoints"][0]
    assert not read["PrivateDnsEnabled"]
    assert json.loads(read["PolicyDocument"])["Statement"][0]["Action"] == "*"
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=group)
