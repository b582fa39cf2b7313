import pytest

from sandbox.tests.support import (
    IMAGE,
    create_group,
    create_subnet,
    create_template,
    create_vpc,
    launch,
    refused,
    tagged,
    where,
)

KINDS = {
    "vpc": ("describe_vpcs", "Vpcs[].VpcId", "vpc-id"),
    "subnet": ("describe_subnets", "Subnets[].SubnetId", "subnet-id"),
    "security-group": ("describe_security_groups", "SecurityGroups[].GroupId", "group-id"),
    "instance": ("describe_instances", "Reservations[].Instances[].InstanceId", "instance-id"),
    "launch-template": ("describe_launch_templates", "LaunchTemplates[].LaunchTemplateId", None),
}


def create(ec2, kind, number, cluster):
    tags = tagged(kind, {"stayput:cluster": cluster, "stayput:owner": f"Kind/space/{number}"})
    return {
        "vpc": lambda: create_vpc(ec2, **tags),
        "subnet": lambda: create_subnet(ec2, create_vpc(ec2), **tags),
        "security-group": lambda: create_group(ec2, create_vpc(ec2), **tags),
        "instance": lambda: launch(ec2, **tags),
        "launch-template": lambda: create_template(ec2, f"web-{number}", **tags),
    }[kind]()


@pytest.mark.parametrize("kind", KINDS)
def test_tag_and_id_filters_across_small_and_empty_pages(account, ec2, kind):
    action, ids, id_filter = KINDS[kind]
    ours = [create(ec2, kind, number, "ours") for number in range(3)]
    create(ec2, kind, 3, "theirs")
    account.configure(pageSize=2, emptyPages=True)

    def pages(name, *values):
        return ec2.get_paginator(action).paginate(MaxResults=200, **where(name, *values))

    assert sorted(pages("tag:stayput:cluster", "ours").search(ids)) == sorted(ours)
    sizes = [len(page[ids.split("[")[0]]) for page in pages("tag:stayput:cluster", "ours")]
    assert sizes == [0, 2, 0, 1]
    owners = pages("tag:stayput:owner", "Kind/space/0", "Kind/space/1")
    assert set(owners.search(ids)) == set(ours[:2])
    if id_filter:
        assert set(pages(id_filter, *ours[:2], "unknown").search(ids)) == set(ours[:2])


def test_templates_are_not_truncated(ec2):
    made = [create_template(ec2, f"web-{number}") for number in range(17)]
    assert len(ec2.describe_launch_templates()["LaunchTemplates"]) == 17
    assert len(ec2.describe_launch_templates(LaunchTemplateIds=made)["LaunchTemplates"]) == 17
    defaults = ec2.describe_launch_template_versions(Versions=["$Default"])
    assert len(defaults["LaunchTemplateVersions"]) == 17


def test_a_delete_between_pages_skips_nothing(ec2):
    made = sorted(create_template(ec2, name) for name in ("one", "two"))
    first = ec2.describe_launch_templates(MaxResults=1)
    ec2.delete_launch_template(LaunchTemplateId=made[0])
    second = ec2.describe_launch_templates(MaxResults=1, NextToken=first["NextToken"])
    assert [item["LaunchTemplateId"] for item in second["LaunchTemplates"]] == made[1:]


def test_max_results_is_checked(ec2):
    with refused("InvalidParameterCombination"):
        ec2.describe_vpcs(VpcIds=[create_vpc(ec2)], MaxResults=5)
    with refused("InvalidParameterValue"):
        ec2.describe_launch_template_versions(Versions=["$Default"], MaxResults=1000)


def test_an_image_search_has_two_matches(ec2):
    images = ec2.describe_images(Owners=["amazon"], **where("name", "al2023-ami-2023*-x86_64"))
    by_age = sorted(images["Images"], key=lambda image: image["CreationDate"])
    assert [image["ImageId"] for image in by_age] == ["ami-0a000000000000001", IMAGE]


def test_buckets_come_in_pages(s3, bucket):
    names = [f"{bucket}-{number}" for number in range(3)]
    for name in names:
        s3.create_bucket(Bucket=name)
    pages = s3.get_paginator("list_buckets").paginate(Prefix=bucket, MaxBuckets=2)
    assert [[item["Name"] for item in page["Buckets"]] for page in pages] == [names[:2], names[2:]]
