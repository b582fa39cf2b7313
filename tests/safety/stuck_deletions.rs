//! A deletion that cannot finish says why, and `Retain` is the way out.

use super::{support::*, tenant::Platform};

const WAY_OUT: &str = "set deletionPolicy: Retain";

#[track_caller]
fn let_go(world: &World, object: &str) {
    world.edit(object, json!({"deletionPolicy": "Retain"}));
    world.await_gone(object);
}

#[test]
fn dependant_stranger_or_denial_is_named_and_retain_releases_the_resource() {
    let world = World::new();
    let _controller = world.start();
    apply_network(&world);
    let stranger = group_by_hand(&world, &ready(&world, "Vpc/occupied", vpc()));
    world.await_ready(SUBNET);
    world.fault(denial("DeleteSubnet"));
    for (object, blocker) in [(VPC, SUBNET), ("Vpc/occupied", &stranger), (SUBNET, "ec2:DeleteSubnet")] {
        world.delete(object);
        await_message(&world, object, &[blocker, WAY_OUT]);
        let_go(&world, object);
        assert_eq!(world.resource_of(object).tag(BINDING), Some(RELEASED));
    }
}

#[test]
fn retain_lets_go_when_the_account_is_denied_broken_forbidden_or_gone() {
    let platform = Platform::new();
    let Platform { home, tenant, account, .. } = &platform;
    platform.open_account(json!({}));
    let _controller = platform.controller().start();
    for name in ["denied", "broken", "forbidden", "gone"] {
        tenant.apply(&format!("Vpc/{name}"), platform.through_account(vpc()));
    }
    tenant.await_all_ready();
    let (before, mark) = (tenant.inventory(), tenant.mark());
    let get_out = |object: &str, why: &str| {
        tenant.delete(object);
        await_message(tenant, object, &[why, WAY_OUT]);
        let_go(tenant, object);
        assert_contains(&tenant.await_event(object, "Retained").message, &["could not be tagged", why]);
    };

    tenant.fault(with(denial("DescribeVpcs"), json!({"status": 400, "code": "ExpiredToken"})));
    get_out("Vpc/denied", "ExpiredToken");
    home.fault(json!({"effect": "failBefore", "action": "AssumeRole", "count": null}));
    home.edit(account, json!({"externalId": "another"}));
    await_message(home, account, &["sts:AssumeRole"]);
    get_out("Vpc/broken", "sts:AssumeRole");
    home.edit(account, json!({"allowedNamespaces": []}));
    get_out("Vpc/forbidden", "allowedNamespaces");
    home.delete(account);
    home.await_reconciling(account, "WaitingForDependants");
    home.erase(account);
    get_out("Vpc/gone", "does not exist");
    tenant.assert_no_aws_writes_since(mark);
    assert_eq!(tenant.inventory(), before);
}

#[test]
fn retained_object_waits_out_an_outage_and_is_not_told_to_retain() {
    let world = World::new();
    let _controller = world.start();
    ready(&world, VPC, with(vpc(), json!({"deletionPolicy": "Retain"})));
    world.configure(json!({"awsOutage": true}));
    world.delete(VPC);
    let message = world.await_reconciling(VPC, "Retrying").message;
    assert!(message.contains("management: Observe") && !message.contains(WAY_OUT), "{message}");
    world.edit(VPC, json!({"management": "Observe"}));
    world.await_gone(VPC);
    assert_eq!(world.inventory().len(), 1);
}
