"""What AWS refuses and moto takes."""

import json

from sandbox.tests.support import (
    allow,
    create_group,
    create_subnet,
    create_vpc,
    launch,
    refused,
    state_of,
)

ANYTHING = {"Effect": "Allow", "Action": "s3:*", "Resource": "*"}


def prefix_list(ec2, weight):
    made = ec2.create_managed_prefix_list(
        PrefixListName=f"of-{weight}", MaxEntries=weight, AddressFamily="IPv4"
    )
    return made["PrefixList"]["PrefixListId"]


def test_a_prefix_list_weighs_as_much_as_it_may_hold(account, ec2):
    vpc, heavy = create_vpc(ec2), prefix_list(ec2, 55)
    group = create_group(ec2, vpc)
    allow(ec2, group, 80, PrefixListIds=[{"PrefixListId": heavy}])
    with refused("RulesPerSecurityGroupLimitExceeded"):
        allow(ec2, group, 443, PrefixListIds=[{"PrefixListId": heavy}])
    allow(ec2, group, 443)

    account.configure(routesPerTable=50)
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    route = {"RouteTableId": table, "GatewayId": gateway}
    with refused("RouteLimitExceeded"):
        ec2.create_route(**route, DestinationPrefixListId=heavy)
    ec2.create_route(**route, DestinationPrefixListId=prefix_list(ec2, 50))


def test_a_start_is_refused_or_given_up(account, ec2):
    instance = launch(ec2)
    ec2.stop_instances(InstanceIds=[instance])
    account.configure(unstartableTypes=["t3.micro"])
    with refused("Unsupported"):
        ec2.start_instances(InstanceIds=[instance])
    account.configure(unstartableTypes=[], startFailure="Client.InternalError")
    ec2.start_instances(InstanceIds=[instance])
    assert state_of(ec2, instance) == "stopped"


def test_parameters_that_ec2_does_not_take(ec2):
    vpc = create_vpc(ec2)
    instance = {"InstanceId": launch(ec2, SubnetId=create_subnet(ec2, vpc))}
    volume = ec2.create_volume(AvailabilityZone="us-east-1a", Size=1)["VolumeId"]
    with refused("InvalidParameterValue"):
        ec2.attach_volume(**instance, VolumeId=volume, Device="/dev/nvme1n1")
    with refused("InvalidParameterValue"):
        create_group(ec2, vpc, "sg-web")
    with refused("InvalidParameterCombination"):
        options = {"HttpEndpoint": "disabled", "HttpTokens": "required"}
        ec2.modify_instance_metadata_options(**instance, **options)
    with refused("Gateway.NotAttached"):
        ec2.associate_address(**instance, AllocationId=ec2.allocate_address()["AllocationId"])
    with refused("InvalidParameter"):
        endpoint = {"ServiceName": "com.amazonaws.us-east-1.s3", "VpcEndpointType": "Interface"}
        ec2.create_vpc_endpoint(VpcId=vpc, PrivateDnsEnabled=True, **endpoint)


def test_an_instance_holds_its_profile_by_id(account, ec2):
    iam = account.aws("iam", "controller")
    profile = iam.create_instance_profile(InstanceProfileName="web")["InstanceProfile"]
    launch(ec2, IamInstanceProfile={"Name": "web"})
    (reservation,) = ec2.describe_instances()["Reservations"]
    assert reservation["Instances"][0]["IamInstanceProfile"]["Id"] == profile["InstanceProfileId"]


def test_a_single_statement_needs_the_version_first(account):
    iam = account.aws("iam", "controller")
    document = {"Statement": ANYTHING, "Version": "2012-10-17"}
    with refused("MalformedPolicyDocument"):
        iam.create_policy(PolicyName="a", PolicyDocument=json.dumps(document))
    iam.create_policy(PolicyName="a", PolicyDocument=json.dumps(dict(reversed(document.items()))))


def test_what_a_bucket_refuses(account, s3, bucket):
    with refused("MissingNamespaceHeader"):
        s3.create_bucket(Bucket=f"a-{account.id}-us-east-1-an")
    s3.create_bucket(Bucket=bucket)
    with refused("AccessDenied"):
        public = {"Statement": [ANYTHING | {"Principal": "*"}]}
        s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps(public))
    s3.put_bucket_abac(Bucket=bucket, AbacStatus={"Status": "Enabled"})
    with refused("BadRequest"):
        s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": [{"Key": "a", "Value": "b"}]})


def test_an_answer_can_be_rewritten(account, ec2):
    ec2.create_volume(AvailabilityZone="us-east-1a", Size=1, VolumeType="gp3")
    account.configure(rewrites=[["DescribeVolumes", ">gp3<", ">gp9<"]])
    assert ec2.describe_volumes()["Volumes"][0]["VolumeType"] == "gp9"
