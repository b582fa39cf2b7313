//! What the demo shows.

use std::collections::BTreeSet;

use serde_json::json;

use super::{hand, specs::*};
use crate::harness::World;

#[test]
fn web_manifest_becomes_ready_stays_quiet_and_leaves_nothing_behind() {
    let world = World::new();
    let _controller = world.start();
    world.kubectl(&["apply", "-f", WEB]);
    world.await_all_ready();
    assert_eq!(world.inventory().len(), 6);
    assert_one_resource_each(&world);
    world.assert_quiet();

    world.kubectl(&["delete", "-f", WEB, "--timeout=120s"]);
    assert_eq!(world.inventory(), []);
}

#[test]
fn applying_the_same_manifest_again_moves_neither_spec_nor_generation() {
    let world = World::new();
    let specs = || -> Vec<_> {
        world
            .objects()
            .iter()
            .map(|object| json!([object["spec"], object["metadata"]["generation"]]))
            .collect()
    };
    world.apply_file(WEB);
    let as_written = specs();
    let _controller = world.start();
    world.await_all_ready();

    let mark = world.mark();
    world.kubectl(&["apply", "--server-side", "-f", WEB]);
    world.await_sweeps(2);
    assert_eq!(specs(), as_written);
    world.assert_no_aws_writes_since(mark);
}

#[test]
fn bucket_deleted_by_hand_and_then_edited_comes_back_with_the_new_tag() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Bucket/assets", json!({"tags": {"purpose": "not important"}}));
    let name = world.await_ready("Bucket/assets");

    hand::delete_bucket(&world, &name);
    world.edit("Bucket/assets", json!({"tags": {"purpose": "very important"}}));
    await_tag(&world, "Bucket/assets", "purpose", Some("very important"));
    world.await_ready("Bucket/assets");
    assert_eq!(world.created(), [name.clone(), name]);
    assert_eq!(world.await_event("Bucket/assets", "ResourceMissing").r#type, "Warning");
}

#[test]
fn port_22_opened_by_hand_is_closed_and_describe_names_the_rule() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    let https = json!({"protocol": "tcp", "fromPort": 443, "cidrBlocks": ["10.0.0.0/8"]});
    world.apply("SecurityGroup/web", json!({"vpc": {"name": "main"}, "ingress": [https]}));
    let group = world.await_ready("SecurityGroup/web");

    hand::open_port(&world, &group, 22);
    world.await_event("SecurityGroup/web", "DriftCorrected");
    assert_eq!(hand::rules(&world, &group).ingress, ["tcp 443 10.0.0.0/8"]);
    let described = world.kubectl(&["describe", "securitygroups.aws.stayput.dev", "web"]);
    let line = described.lines().find(|line| line.contains("DriftCorrected")).unwrap();
    assert_contains(line, &["removed", "22", "0.0.0.0/0"]);
    let last = world.status("SecurityGroup/web").last_drift.unwrap();
    assert!(last.corrected_at.is_some() && last.changes[0].path.contains("22"), "{last:?}");
}

#[test]
fn fifty_templates_get_fifty_tokens_each_stored_before_its_call() {
    let world = World::new();
    (0..50).for_each(|number| world.apply(&format!("LaunchTemplate/fleet-{number}"), template()));
    let launch = world.controller("controller").flag("--refresh-interval", "30s");
    let _controller = launch.flag("--consistency-window", LONG_WINDOW).start();
    world.await_all_ready();
    assert_eq!(world.inventory().len(), 50);

    let (calls, creates) = (world.calls(), world.calls_to("CreateLaunchTemplate"));
    let tokens: BTreeSet<_> = creates.iter().map(|call| call.client_token.as_deref().unwrap()).collect();
    assert_eq!(tokens.len(), 50);
    for create in &creates {
        let stored_first = calls.iter().any(|call| {
            call.body["status"]["pendingOperation"]["token"].as_str() == create.client_token.as_deref()
                && call.succeeded()
                && call.landed_seq.is_some_and(|landed| landed < create.seq)
        });
        assert!(stored_first, "{create}");
        assert_eq!(create.token_tag, create.client_token);
    }
}

#[test]
fn kill_between_run_instances_and_the_status_write_leaves_one_instance() {
    let world = World::new();
    world.fault(json!({"effect": "holdAfter", "action": "RunInstances"}));
    let controller = world.controller("first").flag("--consistency-window", LONG_WINDOW).start();
    apply_network(&world);
    world.apply("Instance/worker", instance());
    let launched = world.await_held(1).remove(0).created;
    controller.kill();
    world.discard_held();
    assert_eq!(world.status("Instance/worker").id, None);

    let _controller = world.start();
    assert_eq!([world.await_ready("Instance/worker")], launched[..]);
    assert_one_resource_each(&world);
}
