import os

import boto3
import pytest
from botocore.exceptions import ClientError

from sandbox.client import SandboxAccount
from sandbox.tests.support import (
    create_group,
    create_subnet,
    create_template,
    create_vpc,
    launch,
    refused,
    tagged,
)


def test_a_create_is_recorded_with_its_tokens_and_result(account, ec2):
    instance = launch(ec2, ClientToken="one", **tagged("instance", {"stayput:token": "two"}))
    ec2.describe_instances()
    create, read = account.calls()
    expected = {
        "label": "controller",
        "service": "ec2",
        "action": "RunInstances",
        "write": True,
        "clientToken": "one",
        "tokenTag": "two",
        "created": [instance],
        "status": 200,
        "outcome": "answered",
    }
    assert {key: create[key] for key in expected} == expected
    assert create["seq"] < create["landedSeq"] < read["seq"]
    assert not read["write"]
    assert account.calls(since=create["seq"]) == [read]


def test_s3_calls_get_their_api_names(account, s3, bucket):
    tags = [{"Key": "stayput:token", "Value": "one"}]
    s3.create_bucket(Bucket=bucket, CreateBucketConfiguration={"Tags": tags})
    s3.head_bucket(Bucket=bucket)
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    s3.get_public_access_block(Bucket=bucket)
    listed = s3.list_buckets(Prefix=bucket)["Buckets"]
    s3.delete_bucket(Bucket=bucket)
    calls = account.calls()
    assert [(call["action"], call["write"]) for call in calls] == [
        ("CreateBucket", True),
        ("HeadBucket", False),
        ("PutBucketVersioning", True),
        ("GetPublicAccessBlock", False),
        ("ListBuckets", False),
        ("DeleteBucket", True),
    ]
    assert (calls[0]["tokenTag"], calls[0]["created"]) == ("one", [bucket])
    assert listed[0]["CreationDate"]


def test_errors_carry_the_recorded_request_id(account, ec2, s3):
    for call in (lambda: ec2.delete_vpc(VpcId="vpc-1"), lambda: s3.delete_bucket(Bucket="none")):
        with pytest.raises(ClientError) as caught:
            call()
        recorded, response = account.calls()[-1], caught.value.response
        assert response["ResponseMetadata"]["RequestId"] == recorded["requestId"]
        assert response["Error"]["Code"] == recorded["errorCode"]


def test_accounts_are_apart(account, ec2):
    other = SandboxAccount()
    other.add_fault("failBefore")
    create_vpc(ec2)
    assert other.inventory() == other.calls() == []
    assert account.aws("sts", "controller").get_caller_identity()["Account"] == account.id


def test_other_access_keys_are_refused(sandbox):
    keys = {"aws_access_key_id": "stranger", "aws_secret_access_key": "stranger"}
    with refused("InvalidClientTokenId"):
        boto3.client(
            "sts", endpoint_url=os.environ["AWS_ENDPOINT_URL"], **keys
        ).get_caller_identity()


def test_the_inventory_holds_what_callers_made_and_is_alive(account, ec2, s3, bucket):
    vpc = create_vpc(ec2, **tagged("vpc", {"team": "web"}))
    made = {
        "Vpc": vpc,
        "Subnet": create_subnet(ec2, vpc),
        "SecurityGroup": create_group(ec2, vpc),
        "Instance": launch(ec2),
        "LaunchTemplate": create_template(ec2),
        "Bucket": bucket,
    }
    s3.create_bucket(Bucket=bucket)
    ec2.terminate_instances(InstanceIds=[launch(ec2)])
    assert [(item["kind"], item["id"]) for item in account.inventory()] == list(made.items())
    assert account.inventory("Vpc")[0]["tags"] == {"team": "web"}
