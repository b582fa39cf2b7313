//! An edit of a role that stops half way.

use super::*;

fn trusted(iam: &Client, name: &str) -> Value {
    let policy = Policy::from_aws(role(iam, name).assume_role_policy_document()).unwrap();
    serde_json::to_value(policy).unwrap()["Statement"][0]["Principal"]["Service"].clone()
}

/// Trusts another service, and swaps the policy `old` for one that IAM refuses.
fn edit_in_vain(world: &World) {
    world.fault(with(denial("PutRolePolicy"), json!({"contains": "PolicyName=new"})));
    let trust = trusting(json!({"Service": "lambda.amazonaws.com"}));
    let policies = json!({"old": null, "new": allowing("s3:GetObject")});
    world.edit(ROLE, json!({"assumeRolePolicyDocument": trust, "inlinePolicies": policies}));
}

fn await_undone(world: &World) {
    world.await_status(ROLE, "to be back as it was", |status| {
        status.rollbacks.values().any(|record| record.refusal.as_ref().is_some_and(|it| it.undone))
    });
}

#[test]
fn a_new_principal_does_not_keep_the_old_rights_through_a_crash() {
    let world = World::new();
    let (controller, iam) = (world.start(), iam(&world));
    let name = ready(&world, ROLE, role_with(json!({"inlinePolicies": {"old": allowing("*")}})));
    world.fault(json!({"effect": "holdAfter", "action": "UpdateAssumeRolePolicy"}));
    edit_in_vain(&world);
    world.await_held(1);
    controller.kill();
    world.discard_held();

    let _controller = world.start();
    await_undone(&world);
    assert_eq!(
        (trusted(&iam, &name), inline_names(&iam, &name)),
        (json!("ec2.amazonaws.com"), vec!["old".to_owned()])
    );
}

#[test]
fn what_a_refused_edit_left_in_force_is_still_watched() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let name = ready(&world, ROLE, role_with(json!({"inlinePolicies": {"old": allowing("*")}})));
    edit_in_vain(&world);
    await_undone(&world);

    let anybody = trusting(json!({"AWS": "*"})).to_string();
    block_on(iam.update_assume_role_policy().role_name(&name).policy_document(anybody).send()).unwrap();
    assert_contains(&world.await_event(ROLE, "DriftDetected").message, &["assumeRolePolicyDocument"]);
    world.eventually("the old trust to be back", || trusted(&iam, &name) == "ec2.amazonaws.com");
}

#[test]
fn a_policy_stays_until_the_one_that_is_to_take_its_place_exists() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let name = ready(&world, ROLE, role_with(json!({"inlinePolicies": {"old": allowing("s3:*")}})));
    let extra = json!({"arnOf": {"kind": "IamPolicy", "name": "extra"}});
    world.edit(ROLE, json!({"inlinePolicies": {"old": null}, "managedPolicyArns": [extra]}));
    world.await_reconciling(ROLE, "WaitingForReference");
    world.await_sweeps(2);
    assert_eq!(inline_names(&iam, &name), ["old"]);

    ready(&world, POLICY, json!({"policyDocument": allowing("s3:*")}));
    world.await_ready(ROLE);
    assert_eq!((inline_names(&iam, &name).len(), attached(&iam, &name).len()), (0, 1));
}

#[test]
fn a_policy_comes_back_if_the_one_that_was_to_hold_its_statements_is_refused() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let mut main = allowing("logs:*");
    let deny = json!({"Effect": "Deny", "Action": "iam:*", "Resource": "*"});
    main["Statement"].as_array_mut().unwrap().push(deny);
    let name =
        ready(&world, ROLE, role_with(json!({"inlinePolicies": {"main": main, "old": allowing("s3:*")}})));
    world.fault(with(denial("PutRolePolicy"), json!({"contains": "PolicyName=main"})));
    world.edit(ROLE, json!({"inlinePolicies": {"main": allowing("s3:*"), "old": null}}));
    await_undone(&world);
    assert_eq!(inline_names(&iam, &name), ["main", "old"]);
}

#[test]
fn at_the_quota_no_policy_is_detached_for_two_that_cannot_both_fit() {
    let world = World::new();
    let (_controller, iam) = (world.start(), iam(&world));
    let [old, first, second] = ["a", "b", "c"].map(|name| policy_by_hand(&iam, name));
    ready(&world, ROLE, role_with(json!({"managedPolicyArns": [old]})));
    world.fault(with(denial("AttachRolePolicy"), json!({"status": 409, "code": "LimitExceeded"})));
    world.edit(ROLE, json!({"managedPolicyArns": [first, second]}));
    world.await_stalled(ROLE, "AwsRejected");
    assert_eq!(world.calls_to("DetachRolePolicy").len(), 0);
}
