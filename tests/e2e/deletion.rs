//! What deleting an object does to its resource.

use aws_sdk_s3::primitives::ByteStream;
use serde_json::json;
use stayput::api::ownership::{BINDING, RELEASED};

use super::{hand, specs::*};
use crate::harness::{World, block_on, manifest};

#[test]
fn retained_resource_is_marked_released_and_bound_again_as_adopted() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"deletionPolicy": "Retain"})));
    let id = world.await_ready("Vpc/main");
    world.delete_all();
    assert_eq!(world.resource_of("Vpc/main").tag(BINDING), Some(RELEASED));

    world.apply("Vpc/main", vpc());
    assert_eq!(world.await_ready("Vpc/main"), id);
    assert_ne!(world.resource_of("Vpc/main").tag(BINDING), Some(RELEASED));

    // Being adopted now, it is retained without the spec saying so.
    world.delete_all();
    assert_eq!(world.resource_of("Vpc/main").tag(BINDING), Some(RELEASED));
    assert_eq!(world.created(), [id]);
}

#[test]
fn bucket_is_retained_unless_its_spec_says_delete() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Bucket/kept", json!({}));
    world.apply("Bucket/doomed", bucket());
    world.await_all_ready();
    world.delete_all();
    assert_eq!(world.inventory(), [world.resource_of("Bucket/kept")]);
    assert_eq!(world.resource_of("Bucket/kept").tag(BINDING), Some(RELEASED));
}

#[test]
fn default_deletion_policy_yields_to_the_spec() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--default-deletion-policy", "Retain").start();
    world.apply("Vpc/kept", vpc());
    world.apply("Vpc/doomed", with(vpc(), json!({"deletionPolicy": "Delete"})));
    world.await_all_ready();
    world.delete_all();
    assert_eq!(world.inventory(), [world.resource_of("Vpc/kept")]);
}

#[test]
fn bucket_with_contents_is_never_emptied_and_goes_once_someone_empties_it() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Bucket/data", bucket());
    let name = world.await_ready("Bucket/data");
    block_on(
        world.s3().put_object().bucket(&name).key("precious").body(ByteStream::from_static(b"x")).send(),
    )
    .unwrap();

    world.delete("Bucket/data");
    assert_contains(&world.await_stalled("Bucket/data", "AwsRejected").message, &["BucketNotEmpty"]);
    block_on(world.s3().head_object().bucket(&name).key("precious").send()).unwrap();
    block_on(world.s3().delete_object().bucket(&name).key("precious").send()).unwrap();
    world.await_gone("Bucket/data");
    assert_eq!(world.inventory(), []);
}

#[test]
fn stack_deleted_at_once_goes_children_first_although_termination_is_slow() {
    let world = World::new();
    world.configure(json!({"shuttingDownSeconds": 3}));
    // No refresh comes to a parent's help: it has to wake when its children go.
    let _controller = world.controller("controller").flag("--refresh-interval", "1h").start();
    world.apply_file(WEB);
    world.await_all_ready();
    world.delete_all();
    assert_eq!(world.inventory(), []);

    let first = |action| world.calls_to(action).remove(0);
    for (child, parent) in [
        ("TerminateInstances", "DeleteSubnet"),
        ("TerminateInstances", "DeleteSecurityGroup"),
        ("DeleteLaunchTemplate", "DeleteSecurityGroup"),
        ("DeleteSubnet", "DeleteVpc"),
        ("DeleteSecurityGroup", "DeleteVpc"),
    ] {
        assert!(first(child).landed_seq.unwrap() < first(parent).seq, "{parent} came before {child}");
    }
    assert!(world.calls().iter().all(|call| call.error_code.as_deref() != Some("DependencyViolation")));
}

#[test]
fn parent_deleted_alone_waits_and_names_its_dependant() {
    let world = World::new();
    let _controller = world.start();
    apply_network(&world);
    world.await_all_ready();
    world.delete("Vpc/main");
    assert_contains(&world.await_reconciling("Vpc/main", "WaitingForDependants").message, &["Subnet/main"]);
    assert!(world.calls_to("DeleteVpc").is_empty());

    world.delete("Subnet/main");
    world.await_gone("Vpc/main");
    assert_eq!(world.inventory(), []);
}

#[test]
fn strangers_subnet_blocks_the_vpc_until_it_is_removed() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    let id = world.await_ready("Vpc/main");
    let subnet = block_on(world.ec2().create_subnet().vpc_id(&id).cidr_block("10.0.9.0/24").send()).unwrap();

    world.delete("Vpc/main");
    world.await_status("Vpc/main", "to show what blocks it", |status| {
        status.conditions.iter().any(|condition| condition.message.contains("DependencyViolation"))
    });
    block_on(world.ec2().delete_subnet().set_subnet_id(subnet.subnet.unwrap().subnet_id).send()).unwrap();
    world.await_gone("Vpc/main");
    assert_eq!(world.inventory(), []);
}

#[test]
fn objects_deleted_while_the_controller_is_down_are_finalized_on_its_return() {
    let world = World::new();
    let controller = world.start();
    world.apply("Vpc/main", vpc());
    world.apply("Vpc/gone-already", vpc());
    world.await_all_ready();
    controller.kill();
    hand::delete_vpc(&world, &world.resource_of("Vpc/gone-already").id);
    world.names().iter().for_each(|object| world.delete(object));
    assert_eq!(world.inventory().len(), 1);

    let _controller = world.start();
    world.eventually("the objects to go", || world.objects().is_empty());
    assert_eq!(world.inventory(), []);
    assert_eq!(world.created().len(), 2);
}

#[test]
fn object_declared_again_under_the_same_name_gets_a_new_token_and_resource() {
    let world = World::new();
    let _controller = world.start();
    apply_network(&world);
    let declare = || {
        world.apply("Instance/worker", instance());
        world.await_ready("Instance/worker");
        world.resource_of("Instance/worker")
    };
    let first = declare();
    world.delete("Instance/worker");
    world.await_gone("Instance/worker");
    let second = declare();
    assert_ne!(first.id, second.id);
    assert_ne!(first.tag("stayput:token"), second.tag("stayput:token"));
}

#[test]
fn finalizer_stripped_by_kubectl_replace_is_put_back() {
    let world = World::new();
    let controller = world.start();
    world.apply("Vpc/main", vpc());
    let id = world.await_ready("Vpc/main");
    let has_finalizer =
        || world.get("Vpc/main")["metadata"]["finalizers"] == json!([stayput::api::FINALIZER]);
    let file = world.scratch("vpc.json");
    std::fs::write(&file, manifest("Vpc/main", vpc()).to_string()).unwrap();

    controller.signal("STOP");
    world.kubectl(&["replace", "-f", file.to_str().unwrap()]);
    assert!(!has_finalizer());
    controller.signal("CONT");
    world.eventually("the finalizer to return", has_finalizer);
    world.delete_all();
    assert_eq!(world.inventory(), []);
    assert_eq!(world.created(), [id]);
}

#[test]
fn resource_whose_object_went_without_its_finalizer_is_reported_and_kept() {
    let world = World::new();
    let controller = world.start();
    world.apply("Vpc/main", vpc());
    world.apply("Bucket/data", bucket());
    world.await_all_ready();
    controller.kill();
    world.names().iter().for_each(|object| world.erase(object));

    let _controller = world.start();
    for object in ["Vpc/main", "Bucket/data"] {
        let report = world.await_event(object, "OrphanFound");
        assert_contains(&report.message, &[&world.resource_of(object).id]);
    }
}

#[test]
fn object_outlives_an_unanswered_delete_that_could_yet_hit_its_name() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", LONG_WINDOW).start();
    world.apply("Bucket/data", bucket());
    world.await_ready("Bucket/data");
    world.fault(json!({"effect": "deliverLate", "action": "DeleteBucket"}));
    world.delete("Bucket/data");

    world.eventually("a second delete to remove the bucket", || world.inventory().is_empty());
    world.await_sweeps(3);
    assert_eq!(world.held().len(), 1);
    assert!(world.try_get("Bucket/data").is_some());
}

#[test]
fn a_child_that_only_another_finalizer_keeps_does_not_hold_up_its_parent() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--refresh-interval", "1h").start();
    world.apply("Vpc/main", vpc());
    let mut child = manifest("Subnet/main", subnet());
    child["metadata"]["finalizers"] = json!(["example.com/backup"]);
    world.try_apply(&child).unwrap();
    world.await_all_ready();
    world.delete("Vpc/main");
    world.await_reconciling("Vpc/main", "WaitingForDependants");
    world.delete("Subnet/main");
    world.await_gone("Vpc/main");
    assert_eq!((world.inventory().len(), world.names()), (0, vec!["Subnet/main".to_owned()]));
}
