//! What waits for what.

use crate::safety::support::*;

#[test]
fn edit_goes_ahead_of_a_queue_of_creates() {
    let world = World::new();
    let launch = world.controller("controller").flag("--concurrency", "2");
    let controller = launch.flag("--consistency-window", LONG_WINDOW).start();
    ready(&world, VPC, vpc());
    world.fault(json!({"effect": "holdBefore", "action": "CreateVpc", "count": null}));
    (0..5).for_each(|number| world.apply(&format!("Vpc/new-{number}"), vpc()));
    world.await_held(2);
    controller.await_metric("queue_depth", 3.0);
    world.edit(VPC, json!({"tags": {"team": "web"}}));
    await_tag(&world, VPC, "team", Some("web"));
    assert_eq!(world.held().len(), 2);
}

#[test]
fn kind_or_region_whose_calls_hang_holds_up_no_other() {
    let world = World::new();
    world.fault(json!({"effect": "holdBefore", "action": "CreateVpc", "contains": "10.66.0.0"}));
    let launch = world.controller("controller").flag("--concurrency", "1");
    let _controller = launch.flag("--consistency-window", LONG_WINDOW).start();
    world.apply("Vpc/hanging", json!({"cidrBlock": "10.66.0.0/16"}));
    world.await_held(1);
    ready(&world, "Vpc/abroad", with(vpc(), json!({"region": "eu-west-1"})));
    ready(&world, ROLE, role());
    assert!(world.calls_to("CreateVpc").iter().filter(|call| call.mentions("10.66.0.0")).count() == 1);
    assert_eq!(
        world.status("Vpc/hanging").condition(stayput::api::ConditionType::Ready).unwrap().reason,
        "Creating"
    );
}

#[test]
fn edit_does_not_wait_for_the_objects_own_routine_refresh() {
    let world = World::new();
    let controller = world.start();
    ready(&world, VPC, with(vpc(), json!({"enableDnsHostnames": true})));
    world.await_sweeps(2);
    world.fault(json!({"effect": "holdBefore", "action": "DescribeVpcAttribute"}));
    world.await_held(1);
    world.edit(VPC, json!({"tags": {"team": "web"}}));
    await_tag(&world, VPC, "team", Some("web"));
    world.await_ready(VPC);
    assert!(!controller.log().contains("a read failed"), "it waited for the read's deadline");
}

#[test]
fn throttling_slows_the_calls_down() {
    let world = World::new();
    world.configure(json!({"throttleBurst": 3, "throttleRefillPerSecond": 2}));
    let _controller = world
        .controller("controller")
        .flag("--consistency-window", LONG_WINDOW)
        .flag("--concurrency", "2")
        .start();
    (0..20).for_each(|number| world.apply(&format!("InternetGateway/g{number}"), json!({})));
    world.await_all_ready();
    assert_one_resource_each(&world);
    // Without the shared back-off, each of the 17 beyond the burst is refused, most of them again and again.
    let refused = world.calls_to("CreateInternetGateway").iter().filter(|call| !call.succeeded()).count();
    assert!(refused < 10, "{refused} creates were throttled");
}

#[test]
fn create_that_the_rate_limit_holds_back_is_withdrawn_not_left_in_doubt() {
    let world = World::new();
    // One create in five seconds, where a write has to be sent within one.
    let _controller = world
        .controller("controller")
        .flag("--aws-rate-percent", "4")
        .flag("--refresh-interval", "5s")
        .start();
    (0..3).for_each(|number| world.apply(&format!("InternetGateway/g{number}"), json!({})));
    world.await_all_ready();
    assert_one_resource_each(&world);
    assert_eq!(world.calls_to("CreateInternetGateway").len(), 3);
    let events: Vec<_> = world.names().iter().flat_map(|object| world.events(object)).collect();
    assert!(events.iter().any(|event| event.message.contains("not sent")), "{events:?}");
    assert!(events.iter().all(|event| event.reason != "TokenAbandoned"), "{events:?}");
}
