//! Changes made behind the controller's back, and edits that need care.

use aws_sdk_ec2::types::AttributeBooleanValue;
use aws_sdk_s3::types::BucketVersioningStatus;
use serde_json::json;
use stayput::api::ConditionType;

use super::{hand, specs::*};
use crate::harness::{World, block_on};

#[test]
fn if_missing_stall_creates_nothing_until_it_is_changed_to_recreate() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"ifMissing": "Stall"})));
    let old = world.await_ready("Vpc/main");
    hand::delete_vpc(&world, &old);
    assert_contains(&world.await_stalled("Vpc/main", "ResourceMissing").message, &[&old]);
    world.assert_quiet();
    assert_eq!(world.inventory(), []);

    world.edit("Vpc/main", json!({"ifMissing": "Recreate"}));
    await_replaced(&world, "Vpc/main", &old);
    assert_one_resource_each(&world);
}

#[test]
fn instance_terminated_by_hand_is_replaced_once_under_a_new_token() {
    let world = World::new();
    let _controller = world.start();
    apply_network(&world);
    world.apply("Instance/worker", instance());
    world.await_ready("Instance/worker");
    let old = world.resource_of("Instance/worker");

    hand::terminate(&world, &old.id);
    await_replaced(&world, "Instance/worker", &old.id);
    assert_ne!(world.resource_of("Instance/worker").tag("stayput:token"), old.tag("stayput:token"));
    assert_one_resource_each(&world);
}

#[test]
fn edit_of_a_fixed_field_stalls_without_a_write_and_heals_when_undone() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    let id = world.await_ready("Vpc/main");
    let mark = world.mark();

    for (edit, undo, named) in [
        (json!({"cidrBlock": "10.9.0.0/16"}), vpc(), ["cidrBlock", "10.9.0.0/16"]),
        (json!({"region": "eu-west-1"}), json!({"region": null}), ["region", "eu-west-1"]),
    ] {
        world.edit("Vpc/main", edit);
        assert_contains(&world.await_stalled("Vpc/main", "ReplacementRequired").message, &named);
        world.await_sweeps(1);
        world.edit("Vpc/main", undo);
        assert_eq!(world.await_ready("Vpc/main"), id);
    }
    world.assert_no_aws_writes_since(mark);
}

#[test]
fn field_that_leaves_the_spec_keeps_its_value_and_is_no_longer_corrected() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"enableDnsHostnames": true})));
    let id = world.await_ready("Vpc/main");
    let switch_off = || {
        let off = AttributeBooleanValue::builder().value(false).build();
        block_on(world.ec2().modify_vpc_attribute().vpc_id(&id).enable_dns_hostnames(off).send()).unwrap();
    };
    switch_off();
    world.await_event("Vpc/main", "DriftCorrected");

    world.edit("Vpc/main", json!({"enableDnsHostnames": null}));
    assert_contains(&world.await_event("Vpc/main", "FieldReleased").message, &["enableDnsHostnames"]);
    assert!(hand::has_dns_hostnames(&world, &id));
    switch_off();
    world.assert_quiet();
    assert!(!hand::has_dns_hostnames(&world, &id));
}

#[test]
fn our_tags_are_corrected_and_removed_while_other_peoples_stay() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"tags": {"team": "web", "stage": "trial"}})));
    let id = world.await_ready("Vpc/main");
    hand::set_tag(&world, &id, "cost-centre", "42");
    hand::set_tag(&world, &id, "team", "other");
    await_tag(&world, "Vpc/main", "team", Some("web"));

    world.edit("Vpc/main", json!({"tags": null}));
    await_tag(&world, "Vpc/main", "stage", None);
    await_tag(&world, "Vpc/main", "team", None);
    assert_eq!(world.resource_of("Vpc/main").tag("cost-centre"), Some("42"));
}

#[test]
fn edit_is_not_reported_as_drift() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"tags": {"team": "web"}})));
    let id = world.await_ready("Vpc/main");
    world.edit("Vpc/main", json!({"tags": {"team": "data"}, "enableDnsHostnames": true}));
    world.await_ready("Vpc/main");
    assert!(hand::has_dns_hostnames(&world, &id));
    assert_eq!(world.resource_of("Vpc/main").tag("team"), Some("data"));
    assert_eq!(world.status("Vpc/main").last_drift, None);
}

#[test]
fn drift_that_cannot_be_corrected_yet_stays_in_status() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"tags": {"team": "web"}})));
    let id = world.await_ready("Vpc/main");
    world.fault(json!({"effect": "failBefore", "action": "CreateTags", "count": null}));
    hand::set_tag(&world, &id, "team", "other");

    world.await_condition("Vpc/main", ConditionType::Drifted, "CorrectionFailed");
    let status = world.status("Vpc/main");
    assert!(status.is_ready());
    assert_eq!(json!(status.drift), json!([{"path": "tags[team]", "desired": "web", "actual": "other"}]));
    world.clear_faults();
    world.await_condition("Vpc/main", ConditionType::Drifted, "InSync");
    assert_eq!(world.resource_of("Vpc/main").tag("team"), Some("web"));
}

#[test]
fn tag_edit_on_a_bucket_keeps_its_aws_tags() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Bucket/data", json!({"tags": {"team": "web"}}));
    let name = world.await_ready("Bucket/data");
    let planted = json!({"aws:cloudformation:stack-name": "old"});
    world.control::<serde_json::Value>("POST", &format!("buckets/{name}/tags"), planted);

    world.edit("Bucket/data", json!({"tags": {"team": "data"}}));
    await_tag(&world, "Bucket/data", "team", Some("data"));
    assert_eq!(world.resource_of("Bucket/data").tag("aws:cloudformation:stack-name"), Some("old"));
}

#[test]
fn defaults_of_a_new_bucket_are_not_drift() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Bucket/bare", json!({}));
    world.await_ready("Bucket/bare");
    world.assert_quiet();
    assert_eq!(world.status("Bucket/bare").last_drift, None);
    for call in world.aws_writes_since(0) {
        assert!(["CreateBucket", "PutBucketTagging"].contains(&call.action.as_str()), "{call}");
    }
}

#[test]
fn one_denied_change_is_named_and_keeps_no_other_from_applying() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Bucket/data", json!({}));
    let name = world.await_ready("Bucket/data");
    world.fault(denial("PutPublicAccessBlock"));

    let public = json!({"blockPublicAcls": false});
    world.edit(
        "Bucket/data",
        json!({"publicAccessBlock": public, "versioning": "Enabled", "tags": {"team": "web"}}),
    );
    assert_contains(&world.await_stalled("Bucket/data", "AccessDenied").message, &["PublicAccessBlock"]);
    await_tag(&world, "Bucket/data", "team", Some("web"));
    world.eventually("versioning to be enabled", || {
        let versioning = block_on(world.s3().get_bucket_versioning().bucket(&name).send()).unwrap();
        versioning.status == Some(BucketVersioningStatus::Enabled)
    });
    world.clear_faults();
    world.await_ready("Bucket/data");
}

#[test]
fn users_tags_go_in_every_create_call() {
    let world = World::new();
    for object in world.apply_file(WEB) {
        world.edit(&object, json!({"tags": {"cost-centre": "forty-two"}}));
    }
    let _controller = world.start();
    world.await_all_ready();
    let creates: Vec<_> = world.calls().into_iter().filter(|call| !call.created.is_empty()).collect();
    assert_eq!(creates.len(), 6);
    for create in creates {
        assert!(
            ["forty-two", "stayput:owner", &world.cluster].iter().all(|text| create.mentions(text)),
            "{create}"
        );
    }
}

#[test]
fn reads_that_lag_a_write_are_not_drift_and_cause_no_second_write() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", LONG_WINDOW).start();
    world.apply("Bucket/data", json!({"versioning": "Enabled"}));
    world.await_ready("Bucket/data");
    world.configure(json!({"readLagSeconds": 3}));
    world.await_sweeps(2);

    let mark = world.mark();
    world.edit("Bucket/data", json!({"versioning": "Suspended"}));
    world.await_ready("Bucket/data");
    let writes: Vec<_> = world.aws_writes_since(mark).into_iter().map(|call| call.action).collect();
    assert_eq!(writes, ["PutBucketVersioning"]);
    assert_eq!(world.status("Bucket/data").last_drift, None);
}

#[test]
fn launch_template_gets_one_version_for_each_edit_however_often_it_is_refreshed() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--refresh-interval", "200ms").start();
    world.apply("LaunchTemplate/web", template());
    let id = world.await_ready("LaunchTemplate/web");
    world.await_sweeps(10);
    world.edit("LaunchTemplate/web", json!({"instanceType": "t3.large"}));
    world.await_ready("LaunchTemplate/web");
    world.await_sweeps(10);
    assert_eq!(hand::template_versions(&world, &id), ["t3.micro", "t3.large"]);
}

#[test]
fn iops_go_with_a_change_of_volume_type() {
    let world = World::new();
    let _controller = world.start();
    let disk = |volume_type: &str| {
        let ebs = json!({"volumeSize": 100, "volumeType": volume_type, "iops": 4000});
        json!({"blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": ebs}]})
    };
    world.apply("LaunchTemplate/web", with(template(), disk("io1")));
    world.await_ready("LaunchTemplate/web");
    world.edit("LaunchTemplate/web", disk("gp3"));

    let version = hand::default_version(&world, &world.await_ready("LaunchTemplate/web"));
    let ebs = version.block_device_mappings()[0].ebs().unwrap();
    assert_eq!((ebs.volume_type().unwrap().as_str(), ebs.iops()), ("gp3", Some(4000)));
}
