use aws_sdk_ec2::types::{EbsInstanceBlockDeviceSpecification, InstanceBlockDeviceMappingSpecification};

use super::*;

const DATA: &str = "Volume/data";
const DEVICE: &str = "/dev/sdf";

fn attached_to(name: &str) -> Value {
    json!({"attachment": {"instance": named(name), "device": DEVICE}, "allowDetach": true})
}

fn holder(world: &World, id: &str) -> Option<String> {
    read_volume(world, id).attachments().first()?.instance_id.clone()
}

#[test]
fn volume_outlives_its_instance_and_its_object() {
    let world = World::new();
    let _controller = world.start();
    world.apply(DATA, volume(attached_to("web")));
    network(&world);
    let first = ready(&world, "Instance/web", instance(json!({"replacePolicy": "CreateBeforeDelete"})));
    let id = world.await_ready(DATA);
    assert_eq!(holder(&world, &id), Some(first.clone()));

    edit(&world, "Instance/web", json!({"image": {"id": "ami-0a000000000000001"}}));
    let second = world.await_ready("Instance/web");
    assert_ne!(second, first);
    world.eventually("the volume to follow", || holder(&world, &id) == Some(second.clone()));

    let doomed = EbsInstanceBlockDeviceSpecification::builder().delete_on_termination(true).build();
    let device = InstanceBlockDeviceMappingSpecification::builder().device_name(DEVICE).ebs(doomed).build();
    let call = world.ec2().modify_instance_attribute().instance_id(&second);
    block_on(call.block_device_mappings(device).send()).unwrap();
    world.delete_all();
    assert_eq!(Vec::from_iter(world.inventory().into_iter().map(|found| found.id)), [id]);
}

#[test]
fn volume_moves_on_an_edit_but_never_towards_a_place_that_cannot_take_it() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    let far = json!({"vpc": named("main"), "cidrBlock": "10.0.1.0/24", "availabilityZone": "us-east-1b"});
    world.apply("Subnet/far", far);
    world.apply("Instance/far", instance(json!({"subnet": named("far")})));
    let [blue, green] =
        ["Instance/blue", "Instance/green"].map(|object| ready(&world, object, instance(json!({}))));
    let id = ready(&world, DATA, volume(attached_to("blue")));
    for (attachment, why) in [
        (json!({"instance": named("far")}), "is in us-east-1b"),
        (json!({"instance": named("green"), "device": "/dev/sda1"}), "already has a disk at /dev/sda1"),
    ] {
        world.edit(DATA, json!({"attachment": attachment}));
        await_message(&world, DATA, &[why]);
        assert_eq!(holder(&world, &id), Some(blue.clone()));
    }
    edit(&world, DATA, attached_to("green"));
    assert_eq!(holder(&world, &id), Some(green));
    edit(&world, DATA, json!({"attachment": {"instance": null, "device": null}}));
    assert_eq!(holder(&world, &id), None);
}

#[test]
fn volume_is_attached_again_but_neither_taken_from_a_stranger_nor_deleted_under_them() {
    let world = World::new();
    let controller = world.start();
    let theirs = launch_by_hand(&world, &network(&world), None);
    let ours = ready(&world, "Instance/web", instance(json!({})));
    let id = ready(&world, DATA, volume(with(attached_to("web"), json!({"deletionPolicy": "Delete"}))));
    let detach =
        |from| block_on(world.ec2().detach_volume().volume_id(&id).instance_id(from).send()).unwrap();
    detach(&ours);
    world.await_event(DATA, "DriftCorrected");
    assert_eq!(holder(&world, &id), Some(ours.clone()));

    controller.signal("STOP");
    detach(&ours);
    block_on(world.ec2().attach_volume().volume_id(&id).instance_id(&theirs).device(DEVICE).send()).unwrap();
    controller.signal("CONT");
    await_message(&world, DATA, &["outside Stayput", &theirs]);
    world.delete(DATA);
    await_message(&world, DATA, &["which the spec does not ask for", &theirs]);
    assert_eq!(holder(&world, &id), Some(theirs.clone()));
    detach(&theirs);
    world.await_gone(DATA);
    assert_eq!(world.resources_of(DATA), []);
}

#[test]
fn lost_volume_is_not_replaced_unasked_and_one_declared_again_gets_a_new_token() {
    let world = World::new();
    let _controller = world.start();
    let spec = volume(json!({"deletionPolicy": "Delete"}));
    let first = ready(&world, DATA, spec.clone());
    world.delete_all();
    let second = ready(&world, DATA, spec);
    assert_ne!(second, first);
    let creates = world.calls_to("CreateVolume");
    assert!(creates.len() == 2 && creates[0].client_token != creates[1].client_token);

    block_on(world.ec2().delete_volume().volume_id(second).send()).unwrap();
    world.await_stalled(DATA, "ResourceMissing");
    assert_eq!(world.inventory(), []);
}

#[test]
fn new_type_keeps_its_iops_and_a_second_change_shows_the_real_size_while_it_waits() {
    let world = World::new();
    let _controller = world.start();
    world.configure(json!({"volumesOptimizing": true}));
    let id = ready(&world, DATA, volume(json!({"volumeType": "io1", "iops": 4000})));
    edit(&world, DATA, json!({"volumeType": "gp3", "size": 150}));
    let read = read_volume(&world, &id);
    assert_eq!((read.size, read.volume_type, read.iops), (Some(150), Some("gp3".into()), Some(4000)));

    world.edit(DATA, json!({"size": 200}));
    await_message(&world, DATA, &["is 150 GiB", "still optimizing"]);
    assert_eq!(world.status(DATA).outputs["size"], "150");
    let limit =
        json!({"status": 400, "code": "VolumeModificationRateExceeded", "message": "Wait until noon."});
    world.fault(with(limit, json!({"effect": "failBefore", "action": "ModifyVolume", "count": null})));
    world.configure(json!({"volumesOptimizing": false}));
    await_message(&world, DATA, &["is 150 GiB", "Wait until noon."]);
    world.await_reconciling(DATA, "Retrying");
    world.clear_faults();
    world.await_ready(DATA);
    assert_eq!(read_volume(&world, &id).size, Some(200));

    world.edit(DATA, json!({"size": 50, "replacePolicy": "DeleteBeforeCreate"}));
    assert!(world.await_stalled(DATA, "AwsRejected").message.contains("cannot shrink"));
    assert_eq!(world.created(), [id]);
}

#[test]
fn volume_from_an_encrypted_snapshot_is_made_once_although_it_asked_for_no_encryption() {
    let world = World::new();
    let _controller = world.start();
    let source = ready(&world, "Volume/source", volume(json!({"encrypted": true, "size": 30})));
    let snapshot = block_on(world.ec2().create_snapshot().volume_id(&source).send()).unwrap().snapshot_id;
    let spec = json!({"availabilityZone": ZONE, "snapshotId": snapshot, "encrypted": false, "replacePolicy": "CreateBeforeDelete"});
    let id = ready(&world, DATA, spec);
    let read = read_volume(&world, &id);
    assert_eq!((read.snapshot_id, read.size, read.encrypted), (snapshot, Some(30), Some(true)));
    assert_eq!(world.created(), [source, id]);

    world.edit("Volume/source", json!({"encrypted": false}));
    world.await_stalled("Volume/source", "ReplacementRequired");
}
