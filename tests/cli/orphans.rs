//! `stayput orphans`

use insta::assert_snapshot;
use serde_json::json;

use super::unhurried;
use crate::{
    e2e::{hand, specs::*},
    harness::World,
};

#[test]
fn retained_left_over_and_duplicate_resources_are_listed_and_nothing_else() {
    let world = World::new();
    let controller = unhurried(&world);
    apply_network(&world);
    world.apply("Bucket/logs", json!({}));
    world.await_all_ready();
    world.await_published();
    assert_snapshot!("none", world.stayput("orphans").shown(0));

    world.delete("Bucket/logs");
    world.await_gone("Bucket/logs");
    controller.kill();
    world.erase("Subnet/main");
    let mut tags = world.resource_of("Vpc/main").tags;
    hand::create_vpc(&world, &tags);
    tags.insert("stayput:cluster".to_owned(), "another".to_owned());
    hand::create_vpc(&world, &tags);

    assert_snapshot!("text", world.stayput("orphans").shown(0));
    let listed = world.stayput("orphans --cluster-name another -o json").json(0);
    assert_eq!(listed["resources"].as_array().unwrap().len(), 1);
    world.assert_commands_wrote_nothing();
}
