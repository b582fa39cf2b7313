import base64

import pytest

from sandbox.tests.support import (
    IMAGE,
    create_subnet,
    create_template,
    create_vpc,
    launch,
    refused,
    where,
)

WEB = {"AutoScalingGroupName": "web"}


@pytest.fixture
def scaling(account):
    return account.aws("autoscaling", "controller")


@pytest.fixture
def template(ec2):
    data = {"ImageId": IMAGE, "InstanceType": "t3.micro"}
    reply = ec2.create_launch_template(LaunchTemplateName="web", LaunchTemplateData=data)
    return {"LaunchTemplateId": reply["LaunchTemplate"]["LaunchTemplateId"], "Version": "1"}


def read_instance(ec2, instance):
    return ec2.describe_instances(InstanceIds=[instance])["Reservations"][0]["Instances"][0]


def create_volume(ec2, zone="us-east-1a", **extra):
    return ec2.create_volume(AvailabilityZone=zone, Size=100, **extra)["VolumeId"]


def read_volume(ec2, volume):
    return ec2.describe_volumes(VolumeIds=[volume])["Volumes"][0]


def create_scaling_group(scaling, **extra):
    zones = ["us-east-1a"]
    scaling.create_auto_scaling_group(**WEB, MinSize=1, MaxSize=2, AvailabilityZones=zones, **extra)


def read_group(scaling):
    return scaling.describe_auto_scaling_groups()["AutoScalingGroups"][0]


def test_instance_attributes_are_kept(account, ec2):
    for name in ("first", "second"):
        account.aws("iam", "controller").create_instance_profile(InstanceProfileName=name)
    instance = launch(ec2, DisableApiTermination=True, IamInstanceProfile={"Name": "first"})
    with refused("OperationNotPermitted"):
        ec2.terminate_instances(InstanceIds=[instance])
    ec2.monitor_instances(InstanceIds=[instance])
    associations = ec2.describe_iam_instance_profile_associations()
    ec2.replace_iam_instance_profile_association(
        AssociationId=associations["IamInstanceProfileAssociations"][0]["AssociationId"],
        IamInstanceProfile={"Name": "second"},
    )
    read = read_instance(ec2, instance)
    assert read["Monitoring"]["State"] == "enabled"
    assert read["IamInstanceProfile"]["Arn"].endswith("/second")

    ec2.stop_instances(InstanceIds=[instance])
    for name, value, shown in [
        ("UserData", b"hello", base64.b64encode(b"hello").decode()),
        ("InstanceInitiatedShutdownBehavior", "terminate", "terminate"),
    ]:
        ec2.modify_instance_attribute(InstanceId=instance, **{name: {"Value": value}})
        attribute = name[0].lower() + name[1:]
        read = ec2.describe_instance_attribute(InstanceId=instance, Attribute=attribute)
        assert read[name]["Value"] == shown


def test_a_dry_run_is_no_write(account, ec2):
    with refused("DryRunOperation"):
        ec2.start_instances(InstanceIds=[launch(ec2)], DryRun=True)
    assert [call["write"] for call in account.calls()] == [True, False]


def test_stop_protection_bars_termination(ec2):
    with refused("OperationNotPermitted"):
        ec2.terminate_instances(InstanceIds=[launch(ec2, DisableApiStop=True)])


def test_the_disks_of_a_launch_keep_their_speed_and_go_with_the_instance(account, ec2):
    ebs = {"VolumeSize": 100, "VolumeType": "io2", "Iops": 4000}
    instance = launch(ec2, BlockDeviceMappings=[{"DeviceName": "/dev/xvda", "Ebs": ebs}])
    disk = read_instance(ec2, instance)["BlockDeviceMappings"][0]["Ebs"]["VolumeId"]
    assert (read_volume(ec2, disk)["VolumeType"], read_volume(ec2, disk)["Iops"]) == ("io2", 4000)
    assert read_volume(ec2, disk)["Attachments"][0]["DeleteOnTermination"] is True
    volume = create_volume(ec2)
    assert [found["id"] for found in account.inventory("Volume")] == [volume]
    ec2.terminate_instances(InstanceIds=[instance])
    assert ec2.describe_volumes(**where("volume-id", disk))["Volumes"] == []


def test_a_volume_only_grows_one_change_at_a_time_and_a_new_type_resets_its_speed(account, ec2):
    account.configure(volumesOptimizing=True)
    volume = create_volume(ec2, VolumeType="io1", Iops=4000)
    with refused("InvalidParameterValue"):
        ec2.modify_volume(VolumeId=volume, Size=99)
    ec2.modify_volume(VolumeId=volume, VolumeType="gp3")
    assert (read_volume(ec2, volume)["Iops"], read_volume(ec2, volume)["Throughput"]) == (3000, 125)
    (modification,) = ec2.describe_volumes_modifications()["VolumesModifications"]
    assert modification["ModificationState"] == "optimizing"
    with refused("IncorrectModificationState"):
        ec2.modify_volume(VolumeId=volume, Size=101)


def test_an_attach_needs_a_free_volume_and_device_in_the_instances_zone(ec2):
    place = {"InstanceId": launch(ec2, SubnetId=create_subnet(ec2, create_vpc(ec2)))}
    volume = create_volume(ec2)
    ec2.attach_volume(VolumeId=volume, Device="/dev/sdf", **place)
    for other, device, code in [
        (volume, "/dev/sdg", "VolumeInUse"),
        (create_volume(ec2), "/dev/sdf", "InvalidParameterValue"),
        (create_volume(ec2, "us-east-1b"), "/dev/sdg", "InvalidVolume.ZoneMismatch"),
    ]:
        with refused(code):
            ec2.attach_volume(VolumeId=other, Device=device, **place)


def test_a_version_inherits_from_its_source_and_many_can_be_planted(account, ec2):
    template = {"LaunchTemplateId": create_template(ec2)}
    data = {"KeyName": "ops", "UserData": "aGk="}
    ec2.create_launch_template_version(**template, SourceVersion="1", LaunchTemplateData=data)
    path = f"templates/{template['LaunchTemplateId']}/versions?count=10"
    assert account.control("POST", path, {}) == 12
    versions = ec2.describe_launch_template_versions(**template, Versions=["12"])
    read = versions["LaunchTemplateVersions"][0]["LaunchTemplateData"]
    assert read == data | {"InstanceType": "t3.micro"}


def test_a_group_holds_its_name_and_goes_only_when_empty(account, scaling, template):
    account.configure(hiddenSeconds=60)
    create_scaling_group(scaling, LaunchTemplate=template)
    listing = scaling.describe_auto_scaling_groups(AutoScalingGroupNames=["web"])
    assert listing["AutoScalingGroups"] == []
    assert [found["id"] for found in account.inventory("AutoScalingGroup")] == ["web"]
    with refused("AlreadyExists"):
        create_scaling_group(scaling, LaunchTemplate=template)
    with refused("ResourceInUse"):
        scaling.delete_auto_scaling_group(**WEB)
    scaling.update_auto_scaling_group(**WEB, MinSize=0, DesiredCapacity=0)
    scaling.delete_auto_scaling_group(**WEB)


def test_an_update_of_a_group_keeps_what_it_leaves_out(scaling, template):
    mixed = {"LaunchTemplate": {"LaunchTemplateSpecification": template}}
    create_scaling_group(scaling, MixedInstancesPolicy=mixed, TargetGroupARNs=["arn:a", "arn:b"])
    settings = {
        "DefaultCooldown": 10,
        "DefaultInstanceWarmup": 20,
        "MaxInstanceLifetime": 86400,
        "CapacityRebalance": True,
        "TerminationPolicies": ["OldestInstance"],
    }
    scaling.update_auto_scaling_group(**WEB, **settings)
    scaling.detach_load_balancer_target_groups(**WEB, TargetGroupARNs=["arn:a"])
    group = read_group(scaling)
    assert {name: group[name] for name in settings} == settings
    assert (group["TargetGroupARNs"], "MixedInstancesPolicy" in group) == (["arn:b"], True)


def test_launches_stay_pending_while_they_are_set_to_fail(account, scaling, template):
    account.configure(launchFailure="no capacity")
    create_scaling_group(scaling, LaunchTemplate=template)
    assert read_group(scaling)["Instances"][0]["LifecycleState"] == "Pending"
    activities = scaling.describe_scaling_activities(**WEB)["Activities"]
    assert activities[0]["StatusMessage"] == "no capacity"
    account.configure(launchFailure=None)
    assert read_group(scaling)["Instances"][0]["LifecycleState"] == "InService"


def test_a_refresh_changes_the_group_only_once_it_succeeds(account, ec2, scaling, template):
    create_scaling_group(scaling, LaunchTemplate=template)
    ec2.create_launch_template_version(
        LaunchTemplateName="web", SourceVersion="1", LaunchTemplateData={"UserData": "aGk="}
    )
    before = read_group(scaling)
    desired = {"DesiredConfiguration": {"LaunchTemplate": template | {"Version": "2"}}}
    account.configure(refreshOutcome="InProgress")
    scaling.start_instance_refresh(**WEB, **desired)
    with refused("InstanceRefreshInProgress"):
        scaling.start_instance_refresh(**WEB, **desired)
    account.configure(refreshOutcome="Failed")
    assert read_group(scaling) == before

    account.configure(refreshOutcome="Successful")
    scaling.start_instance_refresh(**WEB, **desired)
    after = read_group(scaling)
    assert after["LaunchTemplate"]["Version"] == "2"
    assert after["Instances"][0]["InstanceId"] != before["Instances"][0]["InstanceId"]
    refreshes = scaling.describe_instance_refreshes(**WEB)["InstanceRefreshes"]
    assert [refresh["Status"] for refresh in refreshes] == ["Successful", "Failed"]
