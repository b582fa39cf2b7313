//! Clusters that are rebuilt, restored, or share an account.

use serde_json::json;
use stayput::api::ownership::{BINDING, CLUSTER, binding};

use super::{hand, specs::*};
use crate::harness::World;

/// Brings the world's objects to Ready, and stops their controller.
fn settle(world: &World) {
    let _controller = world.controller("old").start();
    world.await_all_ready();
}

fn lose_the_cluster(world: &World) {
    world.names().iter().for_each(|object| world.erase(object));
}

#[test]
fn cluster_rebuilt_from_git_binds_the_same_resources_and_can_delete_them() {
    let world = World::new();
    let objects = world.apply_file(WEB);
    settle(&world);
    lose_the_cluster(&world);

    let mark = world.mark();
    world.apply_file(WEB);
    let _controller = world.start();
    world.await_all_ready();
    assert_one_resource_each(&world);
    for call in world.aws_writes_since(mark) {
        assert!(call.action.contains("Tag"), "{call}");
    }
    for object in &objects {
        let (resource, uid) = (world.resource_of(object), world.get(object)["metadata"]["uid"].clone());
        assert_eq!(resource.tag(BINDING), Some(&*binding(uid.as_str().unwrap(), &resource.id)));
    }
    world.delete_all();
    assert_eq!(world.inventory(), []);
}

#[test]
fn objects_that_lost_their_status_bind_the_same_resources() {
    let world = World::new();
    let objects = world.apply_file(WEB);
    settle(&world);
    for object in &objects {
        world
            .kubernetes("PATCH", &format!("{}/status", world.path(object)), &json!({"status": null}))
            .unwrap();
        assert_eq!(world.status(object).id, None);
    }

    let mark = world.mark();
    let _controller = world.start();
    world.await_all_ready();
    assert_one_resource_each(&world);
    world.assert_no_aws_writes_since(mark);
}

#[test]
fn rebuild_that_finds_two_candidates_stalls_until_one_is_removed() {
    let world = World::new();
    world.apply("Vpc/main", vpc());
    settle(&world);
    let mut original = world.resource_of("Vpc/main");
    original.tags.remove(BINDING);
    let twin = hand::create_vpc(&world, &original.tags);
    lose_the_cluster(&world);

    world.apply("Vpc/main", vpc());
    let _controller = world.start();
    assert_contains(&world.await_stalled("Vpc/main", "AmbiguousOwner").message, &[&original.id, &twin]);
    hand::delete_vpc(&world, &twin);
    assert_eq!(world.await_ready("Vpc/main"), original.id);
}

#[test]
fn cluster_of_another_name_with_the_same_objects_leaves_the_firsts_resources_alone() {
    let world = World::new();
    world.apply_file(WEB);
    settle(&world);
    let firsts = world.inventory();
    // One API server stands in for both, so that the owner tags are the same.
    lose_the_cluster(&world);

    world.apply_file(WEB);
    let _controller =
        world.controller("second").flag("--cluster-name", &format!("{}-b", world.cluster)).start();
    world.await_all_ready();
    let seconds = world.inventory().into_iter().filter(|found| found.tag(CLUSTER) != Some(&world.cluster));
    assert_eq!(seconds.count(), firsts.len());
    world.delete_all();
    assert_eq!(world.inventory(), firsts);
}

#[test]
fn tearing_down_the_older_of_two_namesake_clusters_deletes_nothing_that_the_newer_has_bound() {
    let world = World::new();
    let objects = world.apply_file(WEB);
    settle(&world);
    let older: Vec<_> = objects.iter().map(|object| world.status(object)).collect();
    lose_the_cluster(&world);
    world.apply_file(WEB);
    settle(&world);
    let (mark, bound_by_newer) = (world.mark(), world.inventory());

    // One API server stands in for both: bring back the older cluster's status.
    lose_the_cluster(&world);
    world.apply_file(WEB);
    for (object, mut status) in objects.iter().zip(older) {
        status.uid = world.get(object)["metadata"]["uid"].as_str().map(str::to_owned);
        world
            .kubernetes("PATCH", &format!("{}/status", world.path(object)), &json!({"status": status}))
            .unwrap();
    }
    let _controller = world.start();
    for object in &objects {
        world.await_stalled(object, "OwnedElsewhere");
    }
    world.delete_all();
    world.assert_no_aws_writes_since(mark);
    assert_eq!(world.inventory(), bound_by_newer);
}
