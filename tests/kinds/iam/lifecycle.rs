//! Policies as AWS spells and limits them, and deletes that wait.

use super::*;

#[test]
fn a_policy_that_aws_respells_is_no_difference() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let statement = json!({"Sid": "", "Effect": "Allow", "Principal": {"AWS": [world.account]}, "Action": ["sts:AssumeRole"]});
    let written = format!("{:#}", json!({"Version": "2012-10-17", "Statement": statement}));
    world.apply(ROLE, json!({"assumeRolePolicyDocument": written}));
    let name = world.await_ready(ROLE);

    let mark = world.mark();
    let respell = |account: &str| {
        let document = trusting(json!({"AWS": format!("arn:aws:iam::{account}:root")})).to_string();
        block_on(iam.update_assume_role_policy().role_name(&name).policy_document(document).send()).unwrap();
    };
    respell(&world.account);
    world.assert_quiet();
    world.assert_no_aws_writes_since(mark);

    respell("999999999999");
    world.eventually("the stranger to lose its trust", || {
        role(&iam, &name).assume_role_policy_document.unwrap().contains(&world.account)
    });
}

#[test]
fn a_banned_inline_policy_goes_and_so_do_stayputs_own_when_the_field_does() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    world.apply(ROLE, role_with(json!({"inlinePolicies": {"ours": allowing("s3:GetObject"), "banned": ""}})));
    let name = world.await_ready(ROLE);
    let deny = allowing("s3:PutObject").to_string().replace("Allow", "Deny");
    for policy in ["theirs", "banned"] {
        block_on(iam.put_role_policy().role_name(&name).policy_name(policy).policy_document(&deny).send())
            .unwrap();
    }
    world.eventually("the banned one to go", || inline_names(&iam, &name) == ["ours", "theirs"]);
    world.edit(ROLE, json!({"inlinePolicies": null}));
    world.eventually("ours to go", || inline_names(&iam, &name) == ["theirs"]);
}

#[test]
fn a_swapped_policy_is_attached_before_the_old_one_goes_unless_there_is_no_room() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let (old, new) = (policy_by_hand(&iam, "a"), policy_by_hand(&iam, "b"));
    world.apply(ROLE, role_with(json!({"managedPolicyArns": [old]})));
    let name = world.await_ready(ROLE);

    for (code, arn, calls) in [
        ("Throttling", &new, ["AttachRolePolicy", "AttachRolePolicy", "DetachRolePolicy"]),
        ("LimitExceeded", &old, ["AttachRolePolicy", "DetachRolePolicy", "AttachRolePolicy"]),
    ] {
        let mark = world.mark();
        world.fault(
            json!({"effect": "failBefore", "action": "AttachRolePolicy", "status": 400, "code": code}),
        );
        world.edit(ROLE, json!({"managedPolicyArns": [arn]}));
        world.await_ready(ROLE);
        assert_eq!(attached(&iam, &name), [arn.as_str()]);
        let actions: Vec<String> = world.aws_writes_since(mark).into_iter().map(|call| call.action).collect();
        assert_eq!(actions, calls);
    }
}

#[test]
fn editing_the_description_keeps_a_session_length_that_is_not_managed() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    world.apply(ROLE, role_with(json!({"maxSessionDuration": 7200, "description": "old"})));
    let name = world.await_ready(ROLE);
    world.edit(ROLE, json!({"maxSessionDuration": null, "description": "new"}));
    world.await_ready(ROLE);
    let role = role(&iam, &name);
    assert_eq!((role.description(), role.max_session_duration), (Some("new"), Some(7200)));
}

#[test]
fn a_role_in_someone_elses_profile_stays_whole_and_the_profile_is_named() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    world.apply(ROLE, role_with(json!({"inlinePolicies": {"ours": allowing("s3:GetObject")}})));
    let name = world.await_ready(ROLE);
    block_on(iam.create_instance_profile().instance_profile_name("legacy").send()).unwrap();
    block_on(iam.add_role_to_instance_profile().instance_profile_name("legacy").role_name(&name).send())
        .unwrap();

    let mark = world.mark();
    world.delete(ROLE);
    await_message(&world, ROLE, &["instance profile legacy"]);
    world.assert_no_aws_writes_since(mark);

    let call = iam.remove_role_from_instance_profile().instance_profile_name("legacy").role_name(&name);
    block_on(call.send()).unwrap();
    world.await_gone(ROLE);
    assert_eq!(world.resources_of(ROLE), []);
}

#[test]
fn a_profile_changes_its_role_only_for_one_that_exists() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    world.apply(PROFILE, json!({"role": {"name": "web"}}));
    world.apply(ROLE, role_with(json!({"name": "first"})));
    world.apply("IamRole/next", role_with(json!({"name": "second"})));
    let name = world.await_ready(PROFILE);
    let held = || {
        let answer = block_on(iam.get_instance_profile().instance_profile_name(&name).send()).unwrap();
        answer.instance_profile.unwrap().roles.into_iter().map(|role| role.role_name).collect::<Vec<_>>()
    };
    world.edit(PROFILE, json!({"role": {"name": null, "id": "typo"}}));
    await_message(&world, PROFILE, &["typo"]);
    assert_eq!(held(), ["first"]);

    world.edit(PROFILE, json!({"role": {"name": "next", "id": null}}));
    world.await_ready(PROFILE);
    assert_eq!(held(), ["second"]);
    world.delete_all();
    assert_eq!(world.inventory(), []);
}

#[test]
fn a_policy_keeps_its_five_newest_versions_and_outlives_its_last_user() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    for number in 1..=7 {
        world
            .apply(POLICY, json!({"path": "/team/", "policyDocument": allowing(&format!("s3:Get{number}"))}));
        world.await_ready(POLICY);
    }
    let arn = world.status(POLICY).arn.unwrap();
    let versions = || {
        let answer = block_on(iam.list_policy_versions().policy_arn(&arn).send()).unwrap();
        answer.versions().iter().map(|version| version.version_id.clone().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(versions(), ["v3", "v4", "v5", "v6", "v7"]);
    let newest = block_on(iam.get_policy_version().policy_arn(&arn).version_id("v7").send()).unwrap();
    let newest = newest.policy_version.unwrap();
    assert!(newest.is_default_version);
    assert_eq!(json!(Policy::from_aws(newest.document()).unwrap()), allowing("s3:Get7"));

    block_on(iam.create_user().user_name("ada").send()).unwrap();
    block_on(iam.attach_user_policy().user_name("ada").policy_arn(&arn).send()).unwrap();
    world.delete(POLICY);
    await_message(&world, POLICY, &["user ada"]);
    assert_eq!(versions().len(), 5);
    block_on(iam.detach_user_policy().user_name("ada").policy_arn(&arn).send()).unwrap();
    world.await_gone(POLICY);
    assert_eq!(world.inventory(), []);
}

#[test]
fn a_policy_name_that_is_held_under_another_path_is_taken() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    policy_by_hand(&iam, "Extra");
    world.apply(
        POLICY,
        json!({"name": "extra", "path": "/team/", "policyDocument": allowing("s3:GetObject")}),
    );
    world.await_stalled(POLICY, "NameTaken");
    world.assert_no_aws_writes_since(0);
}

#[test]
fn a_principal_that_iam_has_not_heard_of_yet_is_retried_without_a_stall() {
    let world = World::new();
    let _controller = world.start();
    world.fault(json!({
        "effect": "failBefore", "action": "CreateRole", "count": null,
        "status": 400, "code": "MalformedPolicyDocument", "message": "Invalid principal in policy",
    }));
    world.apply(ROLE, role_with(json!({})));
    await_message(&world, ROLE, &["Invalid principal"]);
    assert!(world.status(ROLE).condition(ConditionType::Reconciling).is_some());
    world.clear_faults();
    assert_eq!(world.await_ready(ROLE), world.resource_of(ROLE).id);
}

#[test]
fn a_policy_that_is_too_long_is_refused_by_name_before_any_call() {
    let world = World::new();
    let _controller = world.start();
    let of_size = |size| allowing(&"x".repeat(size));
    for (object, spec, complaint) in [
        (POLICY, json!({"policyDocument": of_size(6_144)}), "policyDocument has"),
        (ROLE, json!({"assumeRolePolicyDocument": of_size(10_000)}), "assumeRolePolicyDocument has"),
        (
            ROLE,
            role_with(json!({"inlinePolicies": {"a": of_size(5_120), "b": of_size(5_120)}})),
            "inlinePolicies has",
        ),
    ] {
        world.apply(object, spec);
        let stalled = world.await_stalled(object, "InvalidSpec");
        assert!(stalled.message.contains(complaint), "{stalled:?}");
    }
    world.assert_no_aws_writes_since(0);
}
