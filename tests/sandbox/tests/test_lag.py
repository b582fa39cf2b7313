from sandbox.tests.support import (
    create_subnet,
    create_template,
    create_vpc,
    eventually,
    finds_vpc,
    launch,
    refused,
    state_of,
    where,
)

LONGER_THAN_ANY_TEST = 600


def test_new_resources_are_hidden_but_not_from_the_hand(account, ec2, s3, hand, bucket):
    account.configure(hiddenSeconds=LONGER_THAN_ANY_TEST)
    vpc = create_vpc(ec2)
    launch(ec2)
    create_template(ec2)
    s3.create_bucket(Bucket=bucket)
    assert not finds_vpc(ec2, vpc)
    assert ec2.describe_instances()["Reservations"] == s3.list_buckets()["Buckets"] == []
    with refused("InvalidVpcID.NotFound"):
        ec2.describe_vpcs(VpcIds=[vpc])
    with refused("InvalidLaunchTemplateName.NotFoundException"):
        ec2.describe_launch_templates(LaunchTemplateNames=["web"])
    with refused("NoSuchBucket"):
        s3.get_bucket_tagging(Bucket=bucket)
    assert finds_vpc(hand, vpc)
    assert len(account.inventory()) == 4


def test_a_hidden_resource_appears(account, ec2):
    account.configure(hiddenSeconds=0.3)
    vpc = create_vpc(ec2)
    eventually(lambda: finds_vpc(ec2, vpc))


def test_flicker(account, ec2):
    account.configure(flicker=True)
    vpc = create_vpc(ec2)
    ec2.describe_subnets()
    assert [finds_vpc(ec2, vpc) for _ in range(4)] == [True, False, True, True]


def test_reads_lag_a_write(account, ec2, hand):
    vpc = create_vpc(ec2)
    account.configure(readLagSeconds=LONGER_THAN_ANY_TEST)
    assert finds_vpc(ec2, vpc)
    ec2.delete_vpc(VpcId=vpc)
    assert finds_vpc(ec2, vpc)
    assert not finds_vpc(hand, vpc)
    account.configure(readLagSeconds=0.2)
    eventually(lambda: not finds_vpc(ec2, vpc))


def test_each_action_is_throttled_apart(account, ec2, hand):
    account.configure(throttleBurst=2, throttleRefillPerSecond=0)
    for _ in range(2):
        create_vpc(ec2)
    with refused("RequestLimitExceeded"):
        create_vpc(ec2)
    assert finds_vpc(ec2, create_vpc(hand))
    account.configure(throttleRefillPerSecond=100_000)
    assert create_vpc(ec2)


def test_the_published_limits_are_those_of_each_action(account, ec2):
    account.configure(publishedLimits=True)
    vpc = create_vpc(ec2)
    with refused("RequestLimitExceeded"):
        for _ in range(50):
            ec2.create_vpc_endpoint(VpcId=vpc, ServiceName="com.amazonaws.us-east-1.s3")
    assert len(account.inventory("VpcEndpoint")) >= 4
    assert all(create_vpc(ec2) for _ in range(10))


def test_slow_instances_keep_blocking_their_subnet(account, ec2, hand):
    account.configure(pendingSeconds=LONGER_THAN_ANY_TEST, shuttingDownSeconds=LONGER_THAN_ANY_TEST)
    subnet = create_subnet(ec2, create_vpc(ec2))
    instance = launch(ec2, SubnetId=subnet)
    assert (state_of(ec2, instance), state_of(hand, instance)) == ("pending", "running")
    ec2.terminate_instances(InstanceIds=[instance])
    assert ec2.describe_instances(**where("instance-state-name", "shutting-down"))["Reservations"]
    with refused("DependencyViolation"):
        ec2.delete_subnet(SubnetId=subnet)
    assert account.inventory("Instance") == []


def test_a_slow_instance_settles(account, ec2):
    account.configure(pendingSeconds=0.3)
    instance = launch(ec2)
    eventually(lambda: state_of(ec2, instance) == "running")
