//! Two controllers at once, with a Lease and without.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::specs::*;
use crate::harness::{Controller, World};

fn candidate<'a>(world: &'a World, label: &str) -> Controller<'a> {
    world
        .controller(label)
        .switch("--leader-elect")
        .flag("--leader-elect-namespace", &world.namespace)
        .start()
}

fn leader_and_standby(world: &World) -> (Controller<'_>, Controller<'_>) {
    let leader = candidate(world, "leader");
    leader.await_log("leading");
    let standby = candidate(world, "standby");
    standby.await_log("standing by");
    (leader, standby)
}

fn logged_at(controller: &Controller<'_>, message: &str) -> Timestamp {
    controller.await_log(message)["timestamp"].as_str().unwrap().parse().unwrap()
}

#[test]
fn standby_is_idle_and_takes_over_within_two_seconds_of_a_clean_stop() {
    let world = World::new();
    let (mut leader, standby) = leader_and_standby(&world);
    world.apply("Vpc/before", vpc());
    world.await_ready("Vpc/before");
    assert!(world.calls().iter().all(|call| !(call.label == "standby" && call.write)));
    assert_eq!(standby.http_get("/readyz").0, 200);

    assert!(leader.terminate().success());
    let gap = logged_at(&standby, "leading").duration_since(logged_at(&leader, "stopping"));
    assert!(gap < SignedDuration::from_secs(2), "{gap:#}");
    world.apply("Vpc/after", vpc());
    world.await_ready("Vpc/after");
    assert_one_resource_each(&world);
}

#[test]
fn standby_takes_over_within_twenty_seconds_of_a_kill_and_finishes_the_create() {
    let world = World::new();
    let (leader, standby) = leader_and_standby(&world);
    world.fault(json!({"effect": "holdAfter", "action": "CreateVpc"}));
    world.apply("Vpc/main", vpc());
    world.await_held(1);
    leader.kill();
    let killed_at = Timestamp::now();

    let gap = logged_at(&standby, "leading").duration_since(killed_at);
    assert!(gap < SignedDuration::from_secs(20), "{gap:#}");
    let id = world.await_ready("Vpc/main");
    assert_eq!(world.created(), [id]);
}

#[test]
fn leader_that_cannot_renew_stops_acting_before_the_standby_starts() {
    let world = World::new();
    let (leader, standby) = leader_and_standby(&world);
    world.fault(json!({"effect": "failBefore", "label": "leader", "resource": "leases", "count": null}));
    let stopped_at = logged_at(&leader, "lost the Lease");

    world.apply("Vpc/main", vpc());
    world.await_ready("Vpc/main");
    assert!(stopped_at < logged_at(&standby, "leading"));
    assert!(world.calls().iter().all(|call| call.label == "standby" || !call.write || call.housekeeping));
    assert_one_resource_each(&world);
}

#[test]
fn leader_frozen_between_its_intent_and_its_call_leaves_no_duplicate_when_thawed() {
    let world = World::new();
    let (leader, _standby) = leader_and_standby(&world);
    world.fault(json!({"effect": "holdAfter", "subresource": "status", "contains": r#""type":"Create""#}));
    world.apply("Vpc/main", vpc());
    world.await_held(1);
    leader.signal("STOP");
    world.release_held();
    let id = world.await_ready("Vpc/main");

    leader.signal("CONT");
    leader.await_log("lost the Lease");
    world.await_sweeps(2);
    // The stop can catch the call half sent. It then lands late, and what it made has to be removed.
    world.eventually("only the bound VPC to be left", || world.inventory().len() == 1);
    assert_eq!(world.resource_of("Vpc/main").id, id);
    assert_one_resource_each(&world);
}

#[test]
fn two_controllers_without_a_lease_make_nothing_twice() {
    let world = World::new();
    let _controllers =
        ["one", "two"].map(|label| world.controller(label).flag("--consistency-window", "10s").start());
    world.await_sweeps(2);
    let objects = world.apply_file(WEB);
    world.await_all_ready();
    assert_one_resource_each(&world);
    world.assert_quiet();
    world.delete_all();
    assert_eq!(world.inventory(), []);
    assert_eq!(world.created().len(), objects.len());
    assert_no_token_sent_with_two_requests(&world);
}
