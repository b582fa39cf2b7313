//! A setting waits for the one that makes it safe.

use super::*;

fn expiring(days: i32) -> Value {
    json!({"rules": [{"id": "old", "expiration": {"days": days}}]})
}

fn policy_for(principal: Value) -> Value {
    let objects = json!({"arnOf": {"kind": "Bucket", "name": "data"}, "suffix": "/*"});
    let statement =
        json!({"Effect": "Allow", "Principal": principal, "Action": "s3:GetObject", "Resource": objects});
    json!({"Version": "2012-10-17", "Statement": [statement]})
}

#[test]
fn nothing_expires_while_versioning_is_refused() {
    let world = World::new();
    let _controller = world.start();
    world.fault(denial("PutBucketVersioning"));
    world.apply(BUCKET, json!({"versioning": "Enabled", "lifecycle": expiring(7)}));
    world.await_stalled(BUCKET, "AccessDenied");
    assert_eq!(world.calls_to("PutBucketLifecycleConfiguration").len(), 0);
}

#[test]
fn nothing_expires_before_the_replication_that_comes_with_it() {
    let world = World::new();
    let _controller = world.start();
    ready(&world, "Bucket/archive", json!({"versioning": "Enabled"}));
    ready(&world, BUCKET, json!({"versioning": "Enabled"}));
    world.fault(denial("PutBucketReplication"));
    let rule = json!({"id": "all", "destination": {"bucket": arn_of("Bucket", "archive")}});
    let replication = json!({"role": arn_of("IamRole", "copy"), "rules": [rule]});
    world.edit(BUCKET, json!({"replication": replication, "lifecycle": expiring(7)}));
    world.await_reconciling(BUCKET, "WaitingForReference");
    ready(&world, "IamRole/copy", role_for("s3.amazonaws.com"));
    world.await_stalled(BUCKET, "AccessDenied");
    assert_eq!(world.calls_to("PutBucketLifecycleConfiguration").len(), 0);
}

#[test]
fn the_block_stays_while_the_policy_that_replaces_a_public_one_is_unresolved() {
    let world = World::new();
    let _controller = world.start();
    let spec = json!({
        "policy": policy_for(json!("*")),
        "publicAccessBlock": {"blockPublicPolicy": false, "restrictPublicBuckets": true},
    });
    ready(&world, BUCKET, spec);
    let mark = world.mark();
    let private = policy_for(json!({"AWS": arn_of("IamRole", "reader")}));
    world.edit(BUCKET, json!({"policy": private, "publicAccessBlock": {"restrictPublicBuckets": false}}));
    world.await_reconciling(BUCKET, "WaitingForReference");
    world.assert_no_aws_writes_since(mark);
    ready(&world, "IamRole/reader", role_for("ec2.amazonaws.com"));
    world.await_ready(BUCKET);
    let mut writes = actions_since(&world, mark);
    writes.retain(|action| action.starts_with("Put"));
    assert_eq!(writes, ["PutBucketPolicy", "PutPublicAccessBlock"]);
}

#[test]
fn a_principal_that_stays_unknown_stalls_once_the_window_has_passed() {
    let world = World::new();
    let _controller = world.start();
    let role = format!("arn:aws:iam::{}:role/missing", world.account);
    world.fault(json!({
        "effect": "failBefore", "action": "PutBucketPolicy", "count": null,
        "status": 400, "code": "MalformedPolicy", "message": "Invalid principal in policy",
    }));
    world.apply(BUCKET, json!({"policy": policy_for(json!({"AWS": role}))}));
    assert_contains(&world.await_stalled(BUCKET, "AwsRejected").message, &["Invalid principal", &role]);
    world.await_event(BUCKET, "Retrying");
}

#[test]
fn old_rules_that_s3_shows_again_after_a_put_are_not_drift() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", "2m").start();
    ready(&world, BUCKET, json!({"lifecycle": expiring(7)}));
    world.configure(json!({"lifecycleFlickerSeconds": 30}));
    edit(&world, BUCKET, json!({"lifecycle": expiring(30)}));
    world.await_sweeps(6);
    assert_eq!(
        (world.calls_to("PutBucketLifecycleConfiguration").len(), world.status(BUCKET).last_drift),
        (2, None)
    );
}
