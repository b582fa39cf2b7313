from sandbox.client import SandboxAccount
from sandbox.tests.support import (
    refused,
)

TEAM = {"Key": "team", "Value": "web"}


def test_a_new_bucket_has_its_tags_and_the_defaults(s3, bucket):
    s3.create_bucket(Bucket=bucket, CreateBucketConfiguration={"Tags": [TEAM]})
    assert s3.get_bucket_tagging(Bucket=bucket)["TagSet"] == [TEAM]
    block = s3.get_public_access_block(Bucket=bucket)["PublicAccessBlockConfiguration"]
    assert list(block.values()) == [True] * 4
    ownership = s3.get_bucket_ownership_controls(Bucket=bucket)["OwnershipControls"]
    assert ownership["Rules"] == [{"ObjectOwnership": "BucketOwnerEnforced"}]
    s3.delete_bucket_encryption(Bucket=bucket)
    (rule,) = s3.get_bucket_encryption(Bucket=bucket)["ServerSideEncryptionConfiguration"]["Rules"]
    assert rule["ApplyServerSideEncryptionByDefault"] == {"SSEAlgorithm": "AES256"}


def test_creating_a_bucket_again_leaves_it_and_a_successor_inherits_nothing(account, s3, bucket):
    s3.create_bucket(Bucket=bucket, CreateBucketConfiguration={"Tags": [TEAM]})
    s3.create_bucket(Bucket=bucket)
    assert account.inventory()[0]["tags"] == {"team": "web"}
    s3.delete_bucket(Bucket=bucket)
    s3.create_bucket(Bucket=bucket)
    assert account.inventory()[0]["tags"] == {}


def test_owners_are_checked(account, s3, bucket):
    s3.create_bucket(Bucket=bucket)
    s3.head_bucket(Bucket=bucket, ExpectedBucketOwner=account.id)
    with refused("AccessDenied"):
        s3.delete_bucket(Bucket=bucket, ExpectedBucketOwner="999999999999")
    stranger = SandboxAccount().aws("s3", "stranger")
    with refused("BucketAlreadyExists"):
        stranger.create_bucket(Bucket=bucket)
    with refused("403"):
        stranger.head_bucket(Bucket=bucket)


def test_system_tags_must_be_kept(account, s3, bucket):
    s3.create_bucket(Bucket=bucket)
    account.control("POST", f"buckets/{bucket}/tags", {"aws:stack": "one"})
    with refused("InvalidTag"):
        s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": [TEAM]})
    system = {"Key": "aws:stack", "Value": "one"}
    s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": [TEAM, system]})
    assert s3.get_bucket_tagging(Bucket=bucket)["TagSet"] == [TEAM, system]


def test_settings_read_back_whole_until_they_or_the_bucket_go(s3, bucket):
    rules = [
        {
            "ID": "large",
            "Status": "Enabled",
            "Filter": {"ObjectSizeGreaterThan": 1024},
            "Expiration": {"Days": 1},
        }
    ]
    s3.create_bucket(Bucket=bucket)
    s3.put_bucket_lifecycle_configuration(Bucket=bucket, LifecycleConfiguration={"Rules": rules})
    assert s3.get_bucket_lifecycle_configuration(Bucket=bucket)["Rules"] == rules
    s3.delete_bucket_lifecycle(Bucket=bucket)
    with refused("NoSuchLifecycleConfiguration"):
        s3.get_bucket_lifecycle_configuration(Bucket=bucket)

    s3.put_bucket_notification_configuration(
        Bucket=bucket, NotificationConfiguration={"EventBridgeConfiguration": {}}
    )
    assert "EventBridgeConfiguration" in s3.get_bucket_notification_configuration(Bucket=bucket)
    s3.delete_bucket(Bucket=bucket)
    s3.create_bucket(Bucket=bucket)
    assert "EventBridgeConfiguration" not in s3.get_bucket_notification_configuration(Bucket=bucket)


def test_replication_needs_versioning_at_both_ends_and_keeps_it_on(s3, bucket):
    replica = f"{bucket}-replica"
    rule = {"Status": "Enabled", "Prefix": "", "Destination": {"Bucket": f"arn:aws:s3:::{replica}"}}
    replication = {"Role": "arn:aws:iam::123456789012:role/copy", "Rules": [rule]}
    for name in (bucket, replica):
        s3.create_bucket(Bucket=name)
        with refused("InvalidRequest"):
            s3.put_bucket_replication(Bucket=bucket, ReplicationConfiguration=replication)
        s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    s3.put_bucket_replication(Bucket=bucket, ReplicationConfiguration=replication)
    with refused("InvalidBucketState"):
        s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Suspended"})


def test_versions_come_in_small_pages(account, s3, bucket):
    s3.create_bucket(Bucket=bucket)
    for key in "abc":
        s3.put_object(Bucket=bucket, Key=key)
    account.control("PATCH", "settings", {"pageSize": 2})
    page = s3.list_object_versions(Bucket=bucket)
    assert (len(page["Versions"]), page["IsTruncated"]) == (2, True)
