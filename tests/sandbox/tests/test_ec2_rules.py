import pytest

from sandbox.tests.support import (
    IMAGE,
    allow,
    create_group,
    create_subnet,
    create_template,
    create_vpc,
    launch,
    refused,
    state_of,
    tagged,
    where,
)


def test_a_token_replays_mismatches_and_is_spent(account, ec2):
    instance = launch(ec2, ClientToken="one")
    assert launch(ec2, ClientToken="one") == instance
    assert [(call["created"], call["replayed"]) for call in account.calls()] == [
        ([instance], False),
        ([], True),
    ]
    with refused("IdempotentParameterMismatch"):
        launch(ec2, ClientToken="one", InstanceType="t3.small")
    ec2.terminate_instances(InstanceIds=[instance])
    with refused("IdempotentInstanceTerminated"):
        launch(ec2, ClientToken="one")


def test_a_launch_token_holds_within_one_zone(ec2):
    vpc = create_vpc(ec2)
    first = launch(ec2, ClientToken="one", SubnetId=create_subnet(ec2, vpc, 1))
    with refused("IdempotentParameterMismatch"):
        launch(ec2, ClientToken="one", SubnetId=create_subnet(ec2, vpc, 2))
    assert (
        launch(ec2, ClientToken="one", SubnetId=create_subnet(ec2, vpc, 3, "us-east-1b")) != first
    )


def test_template_and_version_tokens(ec2):
    template = create_template(ec2, ClientToken="one")
    assert create_template(ec2, ClientToken="one") == template
    with refused("IdempotentParameterMismatch"):
        create_template(ec2, "other", ClientToken="one")
    for _ in range(2):
        ec2.create_launch_template_version(
            LaunchTemplateId=template, ClientToken="two", LaunchTemplateData={"ImageId": IMAGE}
        )
    reply = ec2.describe_launch_template_versions(
        LaunchTemplateId=template, Versions=["$Default", "$Latest"], MaxResults=200
    )
    assert [version["VersionNumber"] for version in reply["LaunchTemplateVersions"]] == [1, 2]


def test_plain_moto_ignores_tokens(account, ec2):
    account.configure(plainMoto=True)
    assert launch(ec2, ClientToken="one") != launch(ec2, ClientToken="one")


@pytest.mark.parametrize("on_interface", [False, True])
def test_a_stack_only_comes_down_in_order(account, ec2, on_interface):
    vpc = create_vpc(ec2)
    subnet, group, peer = (
        create_subnet(ec2, vpc),
        create_group(ec2, vpc),
        create_group(ec2, vpc, "b"),
    )
    allow(ec2, group, 1, UserIdGroupPairs=[{"GroupId": peer}, {"GroupId": group}])
    if on_interface:
        interface = {"DeviceIndex": 0, "SubnetId": subnet, "Groups": [group]}
        instance = launch(ec2, NetworkInterfaces=[interface])
    else:
        instance = launch(ec2, SubnetId=subnet, SecurityGroupIds=[group])
    with refused("DependencyViolation"):
        ec2.delete_subnet(SubnetId=subnet)
    for used in (group, peer):
        with refused("DependencyViolation"):
            ec2.delete_security_group(GroupId=used)
    ec2.terminate_instances(InstanceIds=[instance])
    ec2.delete_subnet(SubnetId=subnet)
    with refused("DependencyViolation"):
        ec2.delete_vpc(VpcId=vpc)
    ec2.delete_security_group(GroupId=group)
    ec2.delete_security_group(GroupId=peer)
    ec2.delete_vpc(VpcId=vpc)
    assert account.inventory() == []
    assert state_of(ec2, instance) == "terminated"


def test_an_instance_changes_type_only_while_stopped(ec2):
    instance = launch(ec2)
    change = {"InstanceId": instance, "InstanceType": {"Value": "t3.small"}}
    with refused("IncorrectInstanceState"):
        ec2.modify_instance_attribute(**change)
    ec2.stop_instances(InstanceIds=[instance])
    ec2.modify_instance_attribute(**change)
    ec2.terminate_instances(InstanceIds=[instance])
    with refused("IncorrectInstanceState"):
        ec2.start_instances(InstanceIds=[instance])


def test_template_tags_are_current_and_stay_out_of_the_data(ec2):
    template = create_template(ec2, **tagged("launch-template", {"old": "1"}))
    ec2.create_tags(Resources=[template], Tags=[{"Key": "new", "Value": "2"}])
    ec2.delete_tags(Resources=[template], Tags=[{"Key": "old"}])
    (found,) = ec2.describe_launch_templates(**where("tag:new", "2"))["LaunchTemplates"]
    assert found["Tags"] == [{"Key": "new", "Value": "2"}]
    reply = ec2.describe_launch_template_versions(LaunchTemplateId=template)
    assert reply["LaunchTemplateVersions"][0]["LaunchTemplateData"] == {"InstanceType": "t3.micro"}
    with refused("InvalidLaunchTemplateId.NotFound"):
        ec2.describe_launch_templates(LaunchTemplateIds=[template, "lt-00000000000000000"])


def test_cidrs_are_made_canonical(ec2):
    group = create_group(ec2, create_vpc(ec2))
    ranges = {"IpRanges": [{"CidrIp": "100.68.0.18/18"}], "Ipv6Ranges": [{"CidrIpv6": "FD00::/8"}]}
    allow(ec2, group, 443, **ranges)
    (rule,) = ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"][0]["IpPermissions"]
    assert rule["IpRanges"] == [{"CidrIp": "100.68.0.0/18"}]
    assert rule["Ipv6Ranges"] == [{"CidrIpv6": "fd00::/8"}]


def test_quotas(account, ec2):
    account.configure(rulesPerGroup=1)
    group = create_group(ec2, create_vpc(ec2))
    allow(ec2, group, 1)
    with refused("RulesPerSecurityGroupLimitExceeded"):
        allow(ec2, group, 2)
    with refused("FilterLimitExceeded"):
        ec2.describe_vpcs(**where("vpc-id", *map(str, range(201))))
