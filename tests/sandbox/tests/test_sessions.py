from datetime import UTC, datetime, timedelta

from sandbox.client import SandboxAccount


def test_an_assumed_role_is_a_new_caller_in_the_roles_account(account):
    other, sts = SandboxAccount(), account.aws("sts", "controller")
    account.configure(sessionSeconds=60)
    role = {"RoleArn": f"arn:aws:iam::{other.id}:role/stayput", "RoleSessionName": "test"}
    first, second = sts.assume_role(**role), sts.assume_role(**role)
    assert first["AssumedRoleUser"]["Arn"].split(":")[4] == other.id
    assert first["Credentials"]["AccessKeyId"] == f"session1-{other.id}"
    assert second["Credentials"]["AccessKeyId"] == f"session2-{other.id}"
    assert first["Credentials"]["Expiration"] <= datetime.now(UTC) + timedelta(seconds=60)


def test_a_web_identity_gets_keys_without_a_signature(account):
    role = {"RoleArn": f"arn:aws:iam::{account.id}:role/stayput", "RoleSessionName": "test"}
    reply = account.aws("sts", "unused").assume_role_with_web_identity(
        **role, WebIdentityToken="token"
    )
    assert reply["Credentials"]["AccessKeyId"] == f"session1-{account.id}"
    assert [(it["label"], it["write"]) for it in account.calls()] == [("unsigned", False)]
