from sandbox.tests.support import refused

TEAM = [{"Key": "team", "Value": "web"}]
POLICY = '{"Version":"2012-10-17","Statement":{"Effect":"Allow","Action":"s3:*","Resource":"*"}}'


def test_new_entities_are_in_the_inventory_even_while_reads_miss_them(account):
    iam = account.aws("iam", "controller")
    account.control("PATCH", "settings", {"hiddenSeconds": 60})
    iam.create_role(RoleName="web", AssumeRolePolicyDocument="{}", Tags=TEAM)
    iam.create_instance_profile(InstanceProfileName="app", Tags=TEAM)
    policy = iam.create_policy(PolicyName="all", PolicyDocument=POLICY, Tags=TEAM)["Policy"]
    assert [found["tags"] for found in account.inventory()] == [{"team": "web"}] * 3
    assert iam.list_roles()["Roles"] == []
    assert iam.list_policies(Scope="Local")["Policies"] == []
    assert iam.list_instance_profiles()["InstanceProfiles"] == []
    with refused("NoSuchEntity"):
        iam.get_role(RoleName="web")
    with refused("NoSuchEntity"):
        iam.get_policy(PolicyArn=policy["Arn"])
    with refused("NoSuchEntity"):
        iam.get_instance_profile(InstanceProfileName="app")
