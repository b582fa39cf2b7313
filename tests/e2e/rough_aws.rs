//! The whole life of the web manifest on an AWS that is slow, forgetful or stingy.

use serde_json::{Value, json};

use super::specs::*;
use crate::harness::World;

fn live_and_die(settings: Value) -> World {
    let world = World::new();
    world.configure(settings);
    // The window has to outlast the lag, with room for a loaded machine.
    let controller = world.controller("controller").flag("--consistency-window", "20s").start();
    let objects = world.apply_file(WEB);
    world.await_all_ready();
    assert_one_resource_each(&world);
    let mark = world.mark();
    world.await_sweeps(3);
    world.assert_no_aws_writes_since(mark);
    for object in &objects {
        assert_eq!(world.status(object).last_drift, None, "{object}");
    }

    world.delete_all();
    assert_eq!(world.inventory(), []);
    assert_eq!(world.created().len(), objects.len());
    controller.kill();
    world
}

#[test]
fn plain_moto() {
    live_and_die(json!({"plainMoto": true}));
}

#[test]
fn new_resources_are_hidden_and_then_flicker() {
    live_and_die(json!({"hiddenSeconds": 2, "flicker": true}));
}

#[test]
fn reads_lag_and_instances_start_slowly() {
    live_and_die(json!({"readLagSeconds": 1, "pendingSeconds": 2}));
}

#[test]
fn pages_are_small_and_every_other_one_is_empty() {
    let world = live_and_die(json!({"pageSize": 1, "emptyPages": true}));
    assert!(world.calls().iter().any(|call| call.params.contains_key("NextToken")));
}

#[test]
fn calls_are_throttled() {
    let world = live_and_die(json!({"throttleBurst": 2, "throttleRefillPerSecond": 3}));
    assert!(world.calls().iter().any(|call| call.error_code.as_deref() == Some("RequestLimitExceeded")));
}
