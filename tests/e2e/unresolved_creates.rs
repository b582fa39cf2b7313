//! Creates whose outcome the controller does not know.

use serde_json::{Value, json};

use super::{hand, specs::*};
use crate::harness::{Call, World};

/// Kills a controller while the call is held, before or after it has landed, and drops the call.
fn die_during(world: &World, effect: &str, action: &str) -> Call {
    world.fault(json!({"effect": effect, "action": action}));
    let controller = world.controller("doomed").flag("--consistency-window", LONG_WINDOW).start();
    world.await_held(1);
    controller.kill();
    world.discard_held().remove(0)
}

#[test]
fn dropped_reply_to_every_create_makes_nothing_twice() {
    let world = World::new();
    for action in [
        "CreateVpc",
        "CreateSubnet",
        "CreateSecurityGroup",
        "RunInstances",
        "CreateLaunchTemplate",
        "CreateBucket",
    ] {
        world.fault(json!({"effect": "dropReply", "action": action}));
    }
    let _controller = world.start();
    world.apply_file(WEB);
    world.await_all_ready();
    assert_eq!((world.faults_fired(), world.created().len()), (6, 6));
    assert_one_resource_each(&world);
}

#[test]
fn dying_after_run_instances_again_and_again_leaves_one_instance() {
    let world = World::new();
    let controller = world.start();
    apply_network(&world);
    world.await_all_ready();
    controller.kill();
    // Hidden from reads, the instance is only to be had by replaying the token.
    world.configure(json!({"hiddenSeconds": 3600}));
    world.apply("Instance/worker", instance());
    let attempts = [(); 3].map(|()| die_during(&world, "holdAfter", "RunInstances"));
    assert_eq!(attempts.map(|call| call.replayed), [false, true, true]);

    world.configure(json!({"hiddenSeconds": 0}));
    let _controller = world.start();
    world.await_status("Instance/worker", "to be bound", |status| status.id.is_some());
    assert_one_resource_each(&world);
    assert_no_token_sent_with_two_requests(&world);
}

#[test]
fn token_spent_on_an_instance_terminated_meanwhile_is_replaced() {
    let world = World::new();
    apply_network(&world);
    world.apply("Instance/worker", instance());
    let launch = die_during(&world, "holdAfter", "RunInstances");
    hand::terminate(&world, &launch.created[0]);

    let _controller = world.start();
    await_replaced(&world, "Instance/worker", &launch.created[0]);
    assert_ne!(world.resource_of("Instance/worker").tag("stayput:token"), launch.client_token.as_deref());
    assert_one_resource_each(&world);
}

#[test]
fn no_create_is_sent_while_status_writes_are_rejected() {
    let world = World::new();
    world.fault(json!({"effect": "failBefore", "subresource": "status", "count": null, "status": 403}));
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    world.eventually("four rejected status writes", || world.faults_fired() >= 4);
    world.assert_no_aws_writes_since(0);

    world.clear_faults();
    world.await_ready("Vpc/main");
    assert_one_resource_each(&world);
}

#[test]
fn id_is_kept_when_the_call_after_the_create_fails() {
    let world = World::new();
    world.fault(json!({"effect": "failBefore", "action": "ModifySubnetAttribute", "count": null}));
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    world.apply("Subnet/main", with(subnet(), json!({"mapPublicIpOnLaunch": true})));
    world.eventually("two failed calls", || world.faults_fired() >= 2);
    assert_one_resource_each(&world);

    world.clear_faults();
    world.await_ready("Subnet/main");
    assert_eq!(world.calls_to("CreateSubnet").len(), 1);
}

#[test]
fn edit_after_a_create_that_landed_is_applied_to_that_resource() {
    let world = World::new();
    world.apply("LaunchTemplate/web", template());
    let create = die_during(&world, "holdAfter", "CreateLaunchTemplate");
    world.edit("LaunchTemplate/web", json!({"instanceType": "t3.large"}));

    let _controller = world.start();
    let id = world.await_ready("LaunchTemplate/web");
    assert_eq!(hand::template_versions(&world, &id), ["t3.micro", "t3.large"]);
    assert_eq!(world.created(), create.created);
    assert_no_token_sent_with_two_requests(&world);
}

#[test]
fn edit_after_a_create_that_never_landed_gets_a_new_token() {
    let world = World::new();
    world.apply("LaunchTemplate/web", template());
    let create = die_during(&world, "holdBefore", "CreateLaunchTemplate");
    world.edit("LaunchTemplate/web", json!({"instanceType": "t3.large"}));

    let _controller = world.start();
    let id = world.await_ready("LaunchTemplate/web");
    assert_eq!(hand::template_versions(&world, &id), ["t3.large"]);
    assert!(world.status("LaunchTemplate/web").abandoned_tokens.contains(&create.client_token.unwrap()));
    assert_no_token_sent_with_two_requests(&world);
}

#[test]
fn bucket_renamed_while_its_create_is_unresolved_is_not_lost() {
    let world = World::new();
    world.apply("Bucket/data", with(bucket(), json!({"name": format!("first-{}", world.account)})));
    let create = die_during(&world, "holdAfter", "CreateBucket");
    world.edit("Bucket/data", json!({"name": format!("second-{}", world.account)}));

    let _controller = world.start();
    world.await_stalled("Bucket/data", "ReplacementRequired");
    assert_eq!(world.created(), create.created);
    world.delete_all();
    assert_eq!(world.inventory(), []);
}

#[test]
fn object_deleted_during_an_unresolved_create_waits_for_it_and_removes_it() {
    let world = World::new();
    world.fault(json!({"effect": "deliverLate", "action": "CreateVpc"}));
    let _controller = world.controller("controller").flag("--consistency-window", LONG_WINDOW).start();
    world.apply("Vpc/main", vpc());
    world.await_held(1);
    world.delete("Vpc/main");
    world.await_reconciling("Vpc/main", "CreateUnresolved");

    world.release_held();
    world.await_gone("Vpc/main");
    assert_eq!(world.created().len(), 1);
    assert_eq!(world.inventory(), []);
}

#[test]
fn object_deleted_during_an_unresolved_create_is_not_replayed() {
    let world = World::new();
    world.apply("LaunchTemplate/web", template());
    die_during(&world, "holdBefore", "CreateLaunchTemplate");
    world.delete("LaunchTemplate/web");

    let mark = world.mark();
    let _controller = world.start();
    world.await_gone("LaunchTemplate/web");
    world.assert_no_aws_writes_since(mark);
}

/// Lets the first create land once a second has succeeded. Returns the bound ID and the late one.
fn land_late(world: &World, spec: Value) -> (String, String) {
    world.fault(json!({"effect": "deliverLate", "action": "CreateVpc"}));
    world.apply("Vpc/main", spec);
    let bound = world.await_ready("Vpc/main");
    (bound, world.release_held().remove(0).created.remove(0))
}

#[test]
fn create_that_lands_after_its_token_was_abandoned_is_deleted() {
    let world = World::new();
    let _controller = world.start();
    let (bound, late) = land_late(&world, vpc());
    assert_contains(&world.await_event("Vpc/main", "LateCreate").message, &[&late]);
    world.eventually("the late VPC to go", || hand::find(&world, &late).is_none());
    assert_eq!(world.resource_of("Vpc/main").id, bound);
    world.assert_quiet();
}

#[test]
fn create_that_lands_late_under_retain_is_only_reported() {
    let world = World::new();
    let _controller = world.start();
    let (_, late) = land_late(&world, with(vpc(), json!({"deletionPolicy": "Retain"})));
    assert_contains(&world.await_event("Vpc/main", "DuplicateFound").message, &[&late]);
    world.await_sweeps(2);
    assert!(hand::find(&world, &late).is_some());
    assert_eq!(world.status("Vpc/main").duplicates, [late]);
}

#[test]
fn create_that_lands_after_its_object_is_gone_is_reported() {
    let world = World::new();
    world.fault(json!({"effect": "deliverLate", "action": "CreateVpc"}));
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    world.await_held(1);
    world.delete_all();
    let late = world.release_held().remove(0).created.remove(0);
    assert_contains(&world.await_event("Vpc/main", "OrphanFound").message, &[&late]);
}

#[test]
fn an_edit_from_before_the_first_read_can_be_undone_in_mid_replacement() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", LONG_WINDOW).start();
    world.fault(json!({"effect": "holdAfter", "action": "CreateVpc"}));
    world.apply("Vpc/main", with(vpc(), json!({"replacePolicy": "CreateBeforeDelete"})));
    let original = world.await_held(1).remove(0).created;
    world.edit("Vpc/main", json!({"cidrBlock": "10.1.0.0/16"}));
    world.fault(denial("CreateVpc"));
    world.release_held();
    world.await_stalled("Vpc/main", "AccessDenied");

    world.edit("Vpc/main", vpc());
    assert_eq!([world.await_ready("Vpc/main")], original[..]);
    assert_one_resource_each(&world);
}
