//! A role never has more rights than a spec gave it, and keeps those that it had.

use super::*;

fn denying(effect: &str) -> Value {
    json!({"Version": "2012-10-17", "Statement": [{"Effect": effect, "Action": "iam:*", "Resource": "*"}]})
}

fn arn_of(name: &str) -> Value {
    json!({"arnOf": {"kind": "IamPolicy", "name": name}})
}

/// Returns the ARN of `IamPolicy/<name>`.
fn managed(world: &World, name: &str, document: Value) -> String {
    let object = format!("IamPolicy/{name}");
    ready(world, &object, json!({"policyDocument": document}));
    world.status(&object).arn.unwrap()
}

fn put_by_hand(iam: &Client, role: &str, name: &str, document: &Value) {
    let call = iam.put_role_policy().role_name(role).policy_name(name).policy_document(document.to_string());
    block_on(call.send()).unwrap();
}

#[test]
fn a_grant_waits_for_a_boundary_that_is_unresolved_or_refused() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let admin = managed(&world, "admin", allowing("*"));
    let name = ready(&world, ROLE, role_with(json!({})));
    let grants = json!({"managedPolicyArns": [admin], "inlinePolicies": {"all": allowing("*")}});
    world.edit(ROLE, with(grants, json!({"permissionsBoundary": arn_of("limit")})));
    world.await_reconciling(ROLE, "WaitingForReference");
    world.fault(denial("PutRolePermissionsBoundary"));
    managed(&world, "limit", allowing("s3:*"));
    world.await_stalled(ROLE, "AccessDenied");
    assert_eq!((attached(&iam, &name), inline_names(&iam, &name)), (vec![], vec![]));

    world.clear_faults();
    world.await_ready(ROLE);
    assert_eq!(attached(&iam, &name), [admin]);
}

#[test]
fn a_new_role_gets_no_allow_while_its_deny_is_refused() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let admin = managed(&world, "admin", allowing("*"));
    let inline = json!({"a-wide": allowing("*"), "z-limit": denying("deny")});
    world.apply(
        ROLE,
        role_with(json!({"name": "web", "managedPolicyArns": [admin], "inlinePolicies": inline})),
    );
    assert_contains(&world.await_stalled(ROLE, "AwsRejected").message, &["iam:PutRolePolicy"]);
    assert_eq!((attached(&iam, "web"), inline_names(&iam, "web")), (vec![], vec![]));
}

#[test]
fn a_mistyped_arn_detaches_nothing() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let arns = [managed(&world, "admin", allowing("*")), managed(&world, "limit", denying("Deny"))];
    let name = ready(&world, ROLE, role_with(json!({"managedPolicyArns": arns})));
    world.edit(ROLE, json!({"managedPolicyArns": [arns[0], format!("{}x", arns[1])]}));
    assert_contains(&world.await_stalled(ROLE, "AwsRejected").message, &["iam:AttachRolePolicy"]);
    assert_eq!((attached(&iam, &name).len(), world.calls_to("DetachRolePolicy").len()), (2, 0));
}

#[test]
fn a_profile_keeps_its_role_if_the_next_may_not_be_passed() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let [old, _] = [ROLE, "IamRole/next"].map(|object| ready(&world, object, role_with(json!({}))));
    let name = ready(&world, PROFILE, json!({"role": {"name": "web"}}));
    world.fault(denial("AddRoleToInstanceProfile"));
    world.edit(PROFILE, json!({"role": {"name": "next"}}));
    world.await_stalled(PROFILE, "AccessDenied");
    let profile = block_on(iam.get_instance_profile().instance_profile_name(name).send()).unwrap();
    assert_eq!(profile.instance_profile.unwrap().roles[0].role_name, old);
}

#[test]
fn a_role_that_may_not_be_deleted_keeps_even_a_policy_that_stayput_never_set() {
    for skip in [0, 1] {
        let world = World::new();
        let (_controller, iam) = (world.start(), iam(&world));
        let arn = managed(&world, "extra", allowing("s3:*"));
        let name = ready(&world, ROLE, role_with(json!({"managedPolicyArns": [arn]})));
        put_by_hand(&iam, &name, "theirs", &allowing("sqs:*"));
        world.fault(with(denial("DeleteRole"), json!({"skip": skip})));
        world.delete(ROLE);
        world.await_stalled(ROLE, "AccessDenied");
        world.edit(ROLE, json!({"deletionPolicy": "Retain"}));
        world.await_gone(ROLE);
        let theirs = block_on(iam.get_role_policy().role_name(&name).policy_name("theirs").send()).unwrap();
        assert!(theirs.policy_document.contains("sqs") && attached(&iam, &name) == [arn]);
        assert_eq!(world.calls_to("DeleteRolePolicy").len(), skip);
    }
}

#[test]
fn an_inline_policy_added_by_hand_is_drift_and_goes_if_the_spec_has_the_field_and_it_allows_anything() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let name = ready(&world, ROLE, role_with(json!({})));
    put_by_hand(&iam, &name, "earlier", &allowing("sqs:*"));
    await_message(&world, ROLE, &["inlinePolicies[earlier] was added"]);

    edit(&world, ROLE, json!({"inlinePolicies": {"logs": allowing("logs:*")}}));
    put_by_hand(&iam, &name, "revoke-sessions", &denying("Deny"));
    put_by_hand(&iam, &name, "backdoor", &allowing("*"));
    world.eventually("the backdoor to go", || {
        inline_names(&iam, &name) == ["earlier", "logs", "revoke-sessions"]
    });
    world.assert_quiet();
    let drift = Vec::from_iter(world.status(ROLE).drift.into_iter().map(|difference| difference.path));
    assert_eq!(drift, ["inlinePolicies[earlier]", "inlinePolicies[revoke-sessions]"]);
}

#[test]
fn access_that_is_added_by_hand_is_taken_away_however_often_it_comes_back() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let name = ready(&world, ROLE, role_with(json!({"managedPolicyArns": []})));
    let arn = policy_by_hand(&iam, "admin");
    for _ in 0..7 {
        block_on(iam.attach_role_policy().role_name(&name).policy_arn(&arn).send()).unwrap();
        world.eventually("it to be detached", || attached(&iam, &name).is_empty());
        world.await_condition(ROLE, ConditionType::Drifted, "InSync");
    }
}

#[test]
fn a_replacement_keeps_the_boundary_that_the_spec_leaves_to_others() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let name = ready(&world, ROLE, role_with(json!({"replacePolicy": "CreateBeforeDelete"})));
    let limit = policy_by_hand(&iam, "limit");
    block_on(iam.put_role_permissions_boundary().role_name(name).permissions_boundary(&limit).send())
        .unwrap();
    edit(&world, ROLE, json!({"name": "next"}));
    assert_eq!(role(&iam, "next").permissions_boundary.unwrap().permissions_boundary_arn, Some(limit));
}

#[test]
fn a_version_that_iam_names_before_it_shows_it_stalls_nothing() {
    let world = World::new();
    let _controller = world.start();
    managed(&world, "extra", allowing("s3:*"));
    world.await_sweeps(5);
    world.fault(json!({"effect": "failBefore", "action": "GetPolicyVersion", "count": 2, "status": 404, "code": "NoSuchEntity"}));
    edit(&world, POLICY, json!({"policyDocument": allowing("sqs:*")}));
    let reasons = Vec::from_iter(world.events(POLICY).into_iter().map(|event| event.reason));
    assert!(world.faults_fired() == 2 && !reasons.contains(&"AwsRejected".to_owned()), "{reasons:?}");
}
