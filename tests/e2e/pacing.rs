//! How many calls the controller makes, and when.

use std::collections::BTreeMap;

use serde_json::json;

use super::{hand, specs::*};
use crate::harness::World;

#[test]
fn failing_object_backs_off_and_holds_up_no_other() {
    let world = World::new();
    world.fault(json!({
        "effect": "failBefore", "action": "CreateVpc", "contains": "10.66.0.0", "count": 4,
        "status": 503, "code": "RequestLimitExceeded",
    }));
    let _controller = world.controller("controller").flag("--refresh-interval", "1h").start();
    world.apply("Vpc/throttled", json!({"cidrBlock": "10.66.0.0/16"}));
    assert_contains(&world.await_event("Vpc/throttled", "Retrying").message, &["RequestLimitExceeded"]);
    world.apply("Vpc/other", vpc());
    world.await_all_ready();
    assert_one_resource_each(&world);

    let attempts = world.calls_to("CreateVpc").into_iter().filter(|call| call.mentions("10.66.0.0"));
    let times: Vec<f64> = attempts.map(|call| call.seconds).collect();
    assert_eq!(times.len(), 5);
    // Jitter takes up to half off 0.5 s, 1 s, 2 s and 4 s. Load can only lengthen a pause.
    for (pair, shortest) in times.windows(2).zip([0.25, 0.5, 1.0, 2.0]) {
        assert!(pair[1] - pair[0] >= shortest, "{times:?}");
    }
}

#[test]
fn no_more_objects_are_worked_on_than_concurrency_allows() {
    let world = World::new();
    world.fault(json!({"effect": "holdBefore", "action": "CreateVpc", "count": null}));
    (0..7).for_each(|number| world.apply(&format!("Vpc/net-{number}"), vpc()));
    let launch = world.controller("controller").flag("--concurrency", "3");
    let _controller = launch.flag("--consistency-window", LONG_WINDOW).start();
    world.await_held(3);
    world.await_sweeps(2);
    assert_eq!(world.held().len(), 3);

    world.clear_faults();
    world.release_held();
    world.await_all_ready();
    assert_one_resource_each(&world);
}

#[test]
fn write_that_is_never_answered_meets_its_deadline_and_frees_the_worker() {
    let world = World::new();
    world.fault(json!({"effect": "holdAfter", "action": "CreateVpc"}));
    let _controller = world.controller("controller").flag("--concurrency", "1").start();
    world.apply("Vpc/unanswered", vpc());
    let made = world.await_held(1).remove(0).created;
    world.apply("Vpc/next", vpc());
    world.await_all_ready();
    assert_eq!([world.resource_of("Vpc/unanswered").id], made[..]);
    assert_one_resource_each(&world);
}

#[test]
fn status_write_that_is_never_answered_meets_its_deadline() {
    let world = World::new();
    world.fault(json!({"effect": "holdBefore", "subresource": "status"}));
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    world.await_ready("Vpc/main");
    assert_eq!(world.held().len(), 1);
    assert_one_resource_each(&world);
}

#[test]
fn calls_of_a_refresh_do_not_grow_with_the_number_of_objects() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", LONG_WINDOW).start();
    world.apply("Vpc/main", vpc());
    for number in 0..8 {
        let range = json!({"cidrBlock": format!("10.0.{number}.0/24")});
        world.apply(&format!("Subnet/part-{number}"), with(subnet(), range));
        world.apply(&format!("SecurityGroup/part-{number}"), json!({"vpc": {"name": "main"}, "ingress": []}));
        world.apply(&format!("LaunchTemplate/part-{number}"), template());
    }
    world.await_all_ready();
    world.await_sweeps(3);

    // A call for each object would make eight or more of one action in a single sweep.
    let calls = world.await_sweeps(3);
    let sweeps = calls.iter().filter(|call| call.action == "DescribeVpcs" && call.starts_sweep()).count();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    calls.iter().for_each(|call| *counts.entry(&call.action).or_default() += 1);
    assert!(counts.values().all(|&count| count <= 2 * sweeps), "in {sweeps} sweeps: {counts:?}");
}

#[test]
fn listing_that_is_never_answered_does_not_end_the_refresh() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"tags": {"team": "web"}})));
    let id = world.await_ready("Vpc/main");
    world.await_sweeps(2);
    world.fault(json!({"effect": "holdBefore", "action": "DescribeVpcs", "contains": "stayput:cluster"}));
    world.await_held(1);
    hand::set_tag(&world, &id, "team", "other");
    await_tag(&world, "Vpc/main", "team", Some("web"));
}
