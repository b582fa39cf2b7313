//! Tags that go astray between a write and the read after it.

use super::support::*;

#[test]
fn tag_that_lands_after_it_left_the_spec_is_removed_once_and_is_then_anyones() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", LONG_WINDOW).start();
    let id = ready(&world, VPC, vpc());
    world.fault(json!({"effect": "deliverLate", "action": "CreateTags", "count": null}));
    world.edit(VPC, json!({"tags": {"stage": "trial"}}));
    world.await_held(1);
    world.edit(VPC, json!({"tags": null}));
    world.await_ready(VPC);
    world.release_held();
    await_tag(&world, VPC, "stage", None);
    world.await_status(VPC, "to forget the tag", |status| !status.applied.contains_key("tags[stage]"));

    let mark = world.mark();
    hand::set_tag(&world, &id, "stage", "theirs");
    assert_stays_unwritten(&world, mark);
}

#[test]
fn release_puts_back_the_tags_by_which_the_resource_is_found_again() {
    let world = World::new();
    let _controller = world.start();
    let spec = with(vpc(), json!({"management": "Report", "deletionPolicy": "Retain"}));
    let id = ready(&world, VPC, spec.clone());
    hand::remove_tags(&world, &id, world.resource_of(VPC).tags.keys());
    remove(&world, VPC);
    assert_eq!(world.resource_of(VPC).tag(BINDING), Some(RELEASED));
    assert_eq!(ready(&world, VPC, spec), id);
}
