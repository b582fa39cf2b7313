//! When a volume may be taken from its instance.

use super::*;

const DATA: &str = "Volume/data";

/// Returns the IDs of the instance and the volume.
fn attached(world: &World, more: Value) -> (String, String) {
    network(world);
    let server = ready(world, "Instance/web", instance(json!({})));
    let spec =
        json!({"deletionPolicy": "Delete", "attachment": {"instance": named("web"), "device": "/dev/sdf"}});
    (server, ready(world, DATA, volume(with(spec, more))))
}

fn device(world: &World, id: &str) -> Option<String> {
    read_volume(world, id).attachments().first()?.device.clone()
}

#[test]
fn a_volume_leaves_a_running_instance_only_if_its_spec_allows_that() {
    let world = World::new();
    let _controller = world.start();
    let (_, id) = attached(&world, json!({}));
    world.edit(DATA, json!({"attachment": {"device": "/dev/sdg"}}));
    assert_contains(&world.await_stalled(DATA, "DetachRequired").message, &["allowDetach"]);
    assert_eq!(device(&world, &id).unwrap(), "/dev/sdf");
    edit(&world, DATA, json!({"allowDetach": true}));
    assert_eq!(device(&world, &id).unwrap(), "/dev/sdg");

    edit(&world, DATA, json!({"allowDetach": null}));
    world.delete(DATA);
    world.await_stalled(DATA, "DetachRequired");
    assert_eq!(device(&world, &id).unwrap(), "/dev/sdg");
    edit(&world, "Instance/web", json!({"state": "Stopped"}));
    world.await_gone(DATA);
    assert_eq!(world.resources_of(DATA), []);
}

#[test]
fn a_device_that_aws_refuses_leaves_the_volume_attached_where_it_was() {
    let world = World::new();
    let _controller = world.start();
    let (_, id) = attached(&world, json!({"allowDetach": true}));
    for (name, detaches) in [("/dev/nvme1n1", 0), ("/dev/data", 1)] {
        world.edit(DATA, json!({"attachment": {"device": name}}));
        assert_contains(&world.await_stalled(DATA, "AwsRejected").message, &[name]);
        world.await_sweeps(3);
        assert_eq!(device(&world, &id).unwrap(), "/dev/sdf");
        assert_eq!(world.calls_to("DetachVolume").len(), detaches);
    }
}
