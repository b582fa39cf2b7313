import time
from contextlib import contextmanager

import pytest
from botocore.exceptions import ClientError

IMAGE = "ami-0a000000000000002"


@contextmanager
def refused(code):
    with pytest.raises(ClientError) as caught:
        yield
    assert caught.value.response["Error"]["Code"] == code


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)


def tagged(resource_type, tags):
    pairs = [{"Key": key, "Value": value} for key, value in tags.items()]
    return {"TagSpecifications": [{"ResourceType": resource_type, "Tags": pairs}]}


def where(name, *values):
    return {"Filters": [{"Name": name, "Values": list(values)}]}


def create_vpc(ec2, **extra):
    return ec2.create_vpc(CidrBlock="10.0.0.0/16", **extra)["Vpc"]["VpcId"]


def create_subnet(ec2, vpc, number=0, zone="us-east-1a", **extra):
    cidr = f"10.0.{number}.0/24"
    reply = ec2.create_subnet(VpcId=vpc, CidrBlock=cidr, AvailabilityZone=zone, **extra)
    return reply["Subnet"]["SubnetId"]


def create_group(ec2, vpc, name="web", **extra):
    reply = ec2.create_security_group(VpcId=vpc, GroupName=name, Description=name, **extra)
    return reply["GroupId"]


def launch(ec2, **extra):
    request = {"ImageId": IMAGE, "InstanceType": "t3.micro", "MinCount": 1, "MaxCount": 1}
    return ec2.run_instances(**request | extra)["Instances"][0]["InstanceId"]


def create_template(ec2, name="web", **extra):
    data = {"InstanceType": "t3.micro"}
    reply = ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=data, **extra)
    return reply["LaunchTemplate"]["LaunchTemplateId"]


def allow(ec2, group, port, **peer):
    permission = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port}
    peer = peer or {"IpRanges": [{"CidrIp": "10.0.0.0/8"}]}
    ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[permission | peer])


def state_of(ec2, instance):
    reservations = ec2.describe_instances(InstanceIds=[instance])["Reservations"]
    return reservations[0]["Instances"][0]["State"]["Name"]


def finds_vpc(ec2, vpc):
    return bool(ec2.describe_vpcs(**where("vpc-id", vpc))["Vpcs"])
