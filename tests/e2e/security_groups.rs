//! Changing rules without a gap in traffic.

use serde_json::{Value, json};

use super::{hand, specs::*};
use crate::harness::World;

const GROUP: &str = "SecurityGroup/web";

fn ingress(ports: &[u16]) -> Value {
    let rule = |port| json!({"protocol": "tcp", "fromPort": port, "cidrBlocks": ["10.0.0.0/8"]});
    json!({"ingress": ports.iter().map(rule).collect::<Value>()})
}

fn grants(ports: &[u16]) -> Vec<String> {
    ports.iter().map(|port| format!("tcp {port} 10.0.0.0/8")).collect()
}

fn ready_group(world: &World, ports: &[u16]) -> String {
    world.apply("Vpc/main", vpc());
    world.apply(GROUP, with(ingress(ports), json!({"vpc": {"name": "main"}})));
    world.await_ready(GROUP)
}

#[test]
fn old_rule_stays_while_its_successor_is_throttled_and_others_are_not_touched() {
    let world = World::new();
    let _controller = world.start();
    let group = ready_group(&world, &[40001, 40002]);
    world.fault(json!({
        "effect": "failBefore", "action": "AuthorizeSecurityGroupIngress", "count": null,
        "status": 503, "code": "RequestLimitExceeded",
    }));
    let mark = world.mark();
    world.edit(GROUP, ingress(&[40001, 40003]));
    world.eventually("three throttled attempts", || world.faults_fired() >= 3);
    assert_eq!(hand::rules(&world, &group).ingress, grants(&[40001, 40002]));

    world.clear_faults();
    world.await_ready(GROUP);
    assert_eq!(hand::rules(&world, &group).ingress, grants(&[40001, 40003]));
    assert!(
        world.aws_writes_since(mark).iter().all(|call| call.params.values().all(|value| value != "40001"))
    );
}

#[test]
fn swap_at_the_quota_revokes_only_what_makes_room() {
    let world = World::new();
    world.configure(json!({"rulesPerGroup": 3}));
    let _controller = world.start();
    let group = ready_group(&world, &[40001, 40002, 40003]);

    let mark = world.mark();
    world.edit(GROUP, ingress(&[40001, 40004]));
    world.await_ready(GROUP);
    assert_eq!(hand::rules(&world, &group).ingress, grants(&[40001, 40004]));
    let applied = world.aws_writes_since(mark).into_iter().filter(|call| call.succeeded());
    let before_the_new_rule = applied.take_while(|call| !call.action.starts_with("Authorize"));
    let revoked =
        before_the_new_rule.flat_map(|call| call.params).filter(|(key, _)| key.ends_with("FromPort"));
    assert_eq!(revoked.count(), 1);
}

#[test]
fn default_egress_stays_while_egress_is_left_out_and_goes_when_it_is_empty() {
    let world = World::new();
    let _controller = world.start();
    let group = ready_group(&world, &[443]);
    world.await_sweeps(2);
    assert_eq!(hand::rules(&world, &group).egress, ["-1 any 0.0.0.0/0"]);

    world.edit(GROUP, json!({"egress": []}));
    world.await_ready(GROUP);
    assert_eq!(hand::rules(&world, &group).egress, grants(&[]));
}
