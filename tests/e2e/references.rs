//! Objects that name each other.

use std::collections::BTreeMap;

use serde_json::json;

use super::{hand, specs::*};
use crate::harness::{World, block_on};

#[test]
fn objects_applied_in_reverse_order_are_woken_by_watch() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--refresh-interval", "1h").start();
    world.apply("Instance/worker", instance());
    assert_contains(
        &world.await_reconciling("Instance/worker", "WaitingForReference").message,
        &["Subnet/main"],
    );
    world.apply("Subnet/main", subnet());
    assert_contains(&world.await_reconciling("Subnet/main", "WaitingForReference").message, &["Vpc/main"]);
    world.assert_no_aws_writes_since(0);

    world.apply("Vpc/main", vpc());
    world.await_all_ready();
    assert_one_resource_each(&world);
}

#[test]
fn reference_by_id_uses_a_strangers_resource_and_leaves_it_alone() {
    let world = World::new();
    let theirs = hand::create_vpc(&world, &BTreeMap::new());
    let before = world.inventory();
    let _controller = world.start();
    world.apply("Subnet/main", with(subnet(), json!({"vpc": {"id": theirs}})));
    assert_eq!(hand::vpc_of_subnet(&world, &world.await_ready("Subnet/main")), theirs);
    world.delete_all();
    assert_eq!(world.inventory(), before);
}

#[test]
fn dependant_follows_a_parent_that_was_recreated() {
    let world = World::new();
    let controller = world.start();
    apply_network(&world);
    let (old_vpc, old_subnet) = (world.await_ready("Vpc/main"), world.await_ready("Subnet/main"));
    controller.kill();
    block_on(world.ec2().delete_subnet().subnet_id(&old_subnet).send()).unwrap();
    hand::delete_vpc(&world, &old_vpc);

    let _controller = world.start();
    let subnet = await_replaced(&world, "Subnet/main", &old_subnet);
    assert_eq!(hand::vpc_of_subnet(&world, &subnet), world.resource_of("Vpc/main").id);
    assert_one_resource_each(&world);
}

#[test]
fn resource_in_another_region_is_made_there_and_cannot_be_used_from_this_one() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"region": "eu-west-1"})));
    world.apply("Subnet/main", subnet());
    assert_contains(&world.await_stalled("Subnet/main", "InvalidReference").message, &["eu-west-1"]);

    world.edit("Subnet/main", json!({"region": "eu-west-1"}));
    world.await_all_ready();
    assert_eq!(world.resource_of("Subnet/main").region.as_deref(), Some("eu-west-1"));
    world.delete_all();
    assert_eq!(world.inventory(), []);
}

#[test]
fn groups_that_name_each_other_are_created_and_deleted() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    for (name, peer) in [("app", "db"), ("db", "app")] {
        let rule = json!({"protocol": "tcp", "fromPort": 5432, "securityGroups": [{"name": peer}]});
        world.apply(&format!("SecurityGroup/{name}"), json!({"vpc": {"name": "main"}, "ingress": [rule]}));
    }
    let (app, db) = (world.await_ready("SecurityGroup/app"), world.await_ready("SecurityGroup/db"));
    assert_eq!(hand::rules(&world, &app).ingress, [format!("tcp 5432 {db}")]);
    assert_eq!(hand::rules(&world, &db).ingress, [format!("tcp 5432 {app}")]);
    world.delete_all();
    assert_eq!(world.inventory(), []);
}

#[test]
fn rules_and_templates_follow_a_group_that_was_recreated() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    let members = json!([{"name": "web"}]);
    let gossip = json!({"protocol": "tcp", "fromPort": 7946, "securityGroups": members});
    world.apply("SecurityGroup/web", json!({"vpc": {"name": "main"}, "ingress": [gossip]}));
    world.apply("LaunchTemplate/web", with(template(), json!({"securityGroups": members})));
    let (old, template) = (world.await_ready("SecurityGroup/web"), world.await_ready("LaunchTemplate/web"));

    block_on(world.ec2().delete_security_group().group_id(&old).send()).unwrap();
    let new = await_replaced(&world, "SecurityGroup/web", &old);
    assert_eq!(hand::rules(&world, &new).ingress, [format!("tcp 7946 {new}")]);
    world.eventually("the template to name the new group", || {
        hand::default_version(&world, &template).security_group_ids() == [new.clone()]
    });
}
