//! `stayput iam-policy` and `--kinds`. Every world holds its calls to the full policy as it ends, and the
//! conformance suite holds each kind's to the least one.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{
    e2e::specs::*,
    harness::{World, allowed_actions, assert_allowed},
};

#[test]
fn the_policy_grows_with_the_kinds_and_fits_a_role() {
    let world = World::new();
    let flags = "--kinds InstanceProfiles --pass-role arn:aws:iam::*:role/web-* --assume-role arn:aws:iam::*:role/stayput";
    assert_snapshot!("narrow", world.stayput(&format!("iam-policy {flags}")).shown(0));
    const INLINE_LIMIT: usize = 10_240;
    assert!(world.stayput("iam-policy").json(0).to_string().len() <= INLINE_LIMIT);
    let mut reads = allowed_actions(&["--read-only"]);
    assert!(reads.len() > 30);
    reads.retain(|action| ![":Describe", ":Get", ":List"].iter().any(|verb| action.contains(verb)));
    assert_eq!(Vec::from_iter(reads), [""; 0]);
}

/// The statement that allows this action, or null.
fn statement(world: &World, flags: &str, action: &str) -> Value {
    let policy = world.stayput(&format!("iam-policy {flags}")).json(0);
    let names = |it: &Value| it == action || it.as_array().is_some_and(|all| all.contains(&json!(action)));
    policy["Statement"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| names(&it["Action"]))
        .cloned()
        .unwrap_or_default()
}

#[test]
fn the_policy_has_what_aws_checks_beside_the_call_itself() {
    let world = World::new();
    let key = "arn:aws:kms:eu-west-1:111122223333:key/disks";
    for kind in ["instance", "volume"] {
        for action in [
            "CreateGrant",
            "Decrypt",
            "DescribeKey",
            "GenerateDataKeyWithoutPlaintext",
            "ReEncryptFrom",
            "ReEncryptTo",
        ] {
            let allowed =
                statement(&world, &format!("--kinds {kind} --kms-key {key}"), &format!("kms:{action}"));
            assert_eq!(allowed["Resource"], json!([key]), "{kind} {action}");
            assert_eq!(allowed["Condition"]["StringLike"], json!({"kms:ViaService": "ec2.*"}));
        }
    }
    for kind in ["instance", "launchtemplate", "autoscalinggroup"] {
        let allowed = statement(&world, &format!("--kinds {kind} --ssm-parameter ours"), "ssm:GetParameters");
        assert_eq!(allowed["Resource"], json!(["ours", "arn:*:ssm:*::parameter/aws/service/*"]), "{kind}");
    }
    let endpoints = allowed_actions(&["--kinds", "vpcendpoint"]);
    for listing in ["Vpcs", "Subnets", "SecurityGroups"] {
        assert!(endpoints.contains(&format!("ec2:Describe{listing}")), "{listing}");
    }
    assert_eq!(statement(&world, "--assume-role theirs", "sts:TagSession")["Resource"], json!(["theirs"]));
}

#[test]
fn only_the_buckets_that_are_named_may_be_emptied() {
    let world = World::new();
    for action in ["s3:DeleteObject", "s3:DeleteObjectVersion"] {
        assert_eq!(statement(&world, "", action), Value::Null);
        let allowed = statement(&world, "--force-destroy scratch", action);
        assert_eq!(allowed["Resource"], json!(["arn:*:s3:::scratch", "arn:*:s3:::scratch/*"]));
    }
}

#[test]
fn a_controller_keeps_to_its_kinds() {
    let world = World::new();
    let _controller =
        world.controller("controller").flag("--kinds", "subnet,iampolicy").switch("--read-only").start();
    apply_network(&world);
    assert_contains(&world.await_stalled("Subnet/main", "InvalidSpec").message, &["Vpc", "--kinds"]);
    world.await_published();
    world.eventually("a sweep", || !world.calls_to("ListPolicies").is_empty());
    assert_eq!(world.get("Vpc/main")["status"], json!({"observedGeneration": -1}));
    assert_allowed(&allowed_actions(&["--kinds", "subnet,iampolicy", "--read-only"]), &world.calls());
    assert_contains(&world.stayput("plan -f examples/kinds/vpc.yaml").shown(1), &["--kinds leaves out Vpc"]);
}
