//! Images that go away, and disks that do not suit an image.

use aws_sdk_ec2::types::{LaunchTemplateBlockDeviceMappingRequest, LaunchTemplateEbsBlockDeviceRequest};

use super::*;

const WEB: &str = "LaunchTemplate/web";

fn register(world: &World, name: &str) -> String {
    block_on(world.ec2().register_image().name(name).send()).unwrap().image_id.unwrap()
}

fn deregister(world: &World, id: &str) {
    block_on(world.ec2().deregister_image().image_id(id).send()).unwrap();
}

#[test]
fn a_template_whose_image_is_deregistered_takes_the_next_match_or_is_not_ready() {
    let world = World::new();
    let _controller = world.start();
    let first = register(&world, "golden-1");
    let id = ready(&world, WEB, template(json!({"image": {"owner": "self", "name": "golden-*"}})));
    ready(&world, "LaunchTemplate/pinned", template(json!({"image": {"id": first}})));
    let image = || default_version(&world, &id).launch_template_data.unwrap().image_id.unwrap();
    let second = register(&world, "golden-2");
    world.assert_quiet();

    deregister(&world, &first);
    world.eventually("the next match", || image() == second);
    world.await_ready(WEB);
    assert_contains(
        &world.await_reconciling("LaunchTemplate/pinned", "Starting").message,
        &[&first, "deregistered"],
    );
    deregister(&world, &second);
    assert_contains(&world.await_stalled(WEB, "AwsRejected").message, &["no available image"]);
}

#[test]
fn a_root_device_that_is_not_the_images_is_refused() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    ready(&world, "LaunchTemplate/edited", template(json!({})));
    let disks = json!({"blockDeviceMappings": [{"deviceName": "/dev/sda1", "ebs": {"volumeSize": 100}}]});
    let mark = world.mark();
    world.apply(WEB, template(disks.clone()));
    world.apply("Instance/web", instance(disks.clone()));
    world.edit("LaunchTemplate/edited", disks);
    for object in [WEB, "Instance/web", "LaunchTemplate/edited"] {
        assert_contains(
            &world.await_stalled(object, "AwsRejected").message,
            &["is /dev/xvda, not /dev/sda1"],
        );
    }
    world.assert_no_aws_writes_since(mark);
}

#[test]
fn an_edit_keeps_the_speeds_of_a_newer_volume_type_even_one_that_is_unknown() {
    let world = World::new();
    let _controller = world.start();
    let disk = |ebs: Value| json!({"blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": ebs}]});
    let id = ready(&world, WEB, template(disk(json!({"volumeSize": 30}))));
    for (volume_type, size) in [("gp3a", 30), ("gp9", 40)] {
        let ebs =
            LaunchTemplateEbsBlockDeviceRequest::builder().volume_type(volume_type.into()).volume_size(size);
        let mapping = LaunchTemplateBlockDeviceMappingRequest::builder().device_name("/dev/xvda");
        let mapping = mapping.ebs(ebs.iops(5000).throughput(400).build()).build();
        publish_by_hand(
            &world,
            &id,
            RequestLaunchTemplateData::builder().block_device_mappings(mapping).build(),
        );
        edit(&world, WEB, disk(json!({"volumeSize": size + 10})));
        let data = default_version(&world, &id).launch_template_data.unwrap();
        let ebs = data.block_device_mappings()[0].ebs().unwrap();
        assert_eq!((ebs.volume_size, ebs.iops, ebs.throughput), (Some(size + 10), Some(5000), Some(400)));
    }
    edit(&world, WEB, disk(json!({"volumeType": "io2a", "iops": 6000})));
}
