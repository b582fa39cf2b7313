//! `stayput status`

use insta::assert_snapshot;
use serde_json::json;

use super::unhurried;
use crate::{e2e::specs::*, harness::World};

#[test]
fn the_tree_names_the_root_cause_and_wait_follows_it_to_the_end() {
    let world = World::new();
    apply_network(&world);
    world.apply("Instance/worker", instance());
    world.apply("SecurityGroup/web", json!({"vpc": {"name": "main"}, "description": "web"}));
    assert_snapshot!("no_controller", world.stayput("status vpc --wait --timeout 1s").shown(1));

    let refusal = json!({"status": 400, "code": "VpcLimitExceeded", "message": "too many VPCs"});
    world.fault(with(denial("CreateVpc"), refusal));
    let _controller = unhurried(&world);
    let stalled = world.stayput("status instance/worker --wait");
    assert_contains(&stalled.shown(1), &["error: Vpc/main has stalled. AwsRejected", "too many VPCs"]);
    for object in ["Subnet/main", "Instance/worker", "SecurityGroup/web"] {
        world.await_reconciling(object, "WaitingForReference");
    }
    assert_snapshot!("stalled", world.stayput("status").shown(0));
    let worker = &world.stayput("status instance -o json").json(0)["objects"][0];
    assert_eq!(
        [&worker["rootCause"]["name"], &worker["rootCause"]["state"]],
        ["main", "Stalled"],
        "{worker}"
    );

    world.clear_faults();
    world.fault(json!({"effect": "holdAfter", "action": "RunInstances"}));
    world.edit("Vpc/main", json!({"tags": {"try": "again"}}));
    world.await_held(1);
    let mark = world.mark();
    let waited = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| world.stayput("status --wait"));
        world.eventually("the command to watch", || {
            world.calls_since(mark).iter().any(|call| call.label == "person" && call.action == "WATCH")
        });
        world.release_held();
        waiting.join().unwrap()
    });
    assert_contains(&waited.err, &["Instance/worker: Ready"]);
    assert_eq!(world.inventory().len(), 4);
    assert_eq!((waited.code, &waited.out), (0, &world.stayput("status").out));
    assert_snapshot!("ready", world.stayput("status").shown(0));
    assert_snapshot!("mermaid", world.stayput("status -o mermaid").shown(0));
    world.assert_commands_wrote_nothing();
}

#[test]
fn the_members_of_a_cycle_are_all_shown() {
    let world = World::new();
    let _controller = unhurried(&world);
    for (object, other) in [("Vpc/a", "b"), ("Vpc/b", "a")] {
        world.apply(object, with(vpc(), json!({"dependsOn": [{"kind": "Vpc", "name": other}]})));
    }
    world.await_stalled("Vpc/a", "DependencyCycle");
    world.await_stalled("Vpc/b", "DependencyCycle");
    assert_snapshot!("cycle", world.stayput("status").shown(0));
}
