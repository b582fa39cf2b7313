//! `suspend`

use super::support::*;

#[test]
fn suspended_object_is_not_created_corrected_edited_or_deleted_until_it_is_resumed() {
    let world = World::new();
    let _controller = world.start();
    let id = ready(&world, VPC, with(vpc(), json!({"tags": {"team": "web"}})));
    ready(&world, "Vpc/doomed", vpc());
    let mark = world.mark();
    world.edit(VPC, json!({"suspend": true, "tags": {"stage": "live"}}));
    world.edit("Vpc/doomed", json!({"suspend": true}));
    world.apply("Vpc/new", with(vpc(), json!({"suspend": true})));
    world.await_condition(VPC, Drifted, "Suspended");
    hand::set_tag(&world, &id, "team", "db");
    world.delete("Vpc/doomed");
    assert_contains(&world.await_reconciling("Vpc/doomed", "Suspended").message, &["spec.suspend"]);
    world.await_reconciling("Vpc/new", "Suspended");
    assert_stays_unwritten(&world, mark);

    world.names().iter().for_each(|object| world.edit(object, json!({"suspend": false})));
    world.await_gone("Vpc/doomed");
    world.await_all_ready();
    await_tag(&world, VPC, "team", Some("web"));
    await_tag(&world, VPC, "stage", Some("live"));
    assert_one_resource_each(&world);
}
