//! The listings by which objects search for earlier resources of theirs.

use serde_json::json;

use crate::{harness::World, support::LOCATION};

#[test]
fn objects_that_come_together_share_a_listing_and_each_create_takes_six_calls() {
    let (world, count) = (World::with(&["SNSTopic"]), 12);
    (0..count).for_each(|number| world.apply(&format!("SNSTopic/t{number}"), json!({})));
    let launch = world.controller_for(&["SNSTopic"]).flag("--concurrency", "1");
    let _controller = launch.flag("--consistency-window", "5m").flag("--refresh-interval", "1h").start();
    world.await_all_ready();

    let calls = |action| world.calls_to(action).len();
    // The second listing is the search for orphans, which may also read what it has just seen made.
    assert!(calls("ListResources") <= 2, "{} listings", calls("ListResources"));
    assert!(calls("GetResource") <= 2 * count + 1, "{} reads", calls("GetResource"));
    let others = ["CreateResource", "UpdateResource", "GetResourceRequestStatus"].map(calls);
    assert_eq!(others, [count, count, 2 * count]);
}

#[test]
fn a_chosen_name_is_looked_for_afresh_since_another_object_may_have_taken_it() {
    let world = World::with(&["SNSTopic"]);
    let spec = json!({"properties": {"TopicName": "orders"}});
    let mut later = spec.clone();
    later["dependsOn"] = json!([{"kind": "SNSTopic", "name": "first"}]);
    world.apply("SNSTopic/first", spec);
    world.apply("SNSTopic/later", later);
    let _controller = world.controller_for(&["SNSTopic"]).flag("--consistency-window", "5m").start();
    world.await_stalled("SNSTopic/later", "NameTaken");
    assert_eq!(world.calls_to("CreateResource").len(), 1);
}

#[test]
fn an_object_that_loses_its_status_does_not_go_by_the_listing_from_before_its_create() {
    let (world, object) = (World::with(&[LOCATION.kind]), LOCATION.object());
    let _controller = world.controller_for(&[LOCATION.kind]).flag("--consistency-window", "5m").start();
    world.apply(&object, LOCATION.spec());
    let id = world.await_ready(&object);

    let mut blank = world.get(&object);
    blank["status"] = json!({});
    world.kubernetes("PUT", &format!("{}/status", world.path(&object)), &blank).unwrap();
    assert_eq!((world.await_ready(&object), world.made()), (id, 1));
}
