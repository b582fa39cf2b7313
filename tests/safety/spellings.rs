//! An AWS that reads back something else than it was sent.

use super::support::*;

const INSTANCE: &str = "Instance/web";
const SENT_IMAGE: &str = "ami-0a000000000000001";
const READ_IMAGE: &str = "ami-0a000000000000002";

fn respelled(world: &World, object: &str) -> Vec<(String, String, Option<String>)> {
    world.status(object).respelled.into_iter().map(|it| (it.path, it.sent, it.read)).collect()
}

/// A group whose fixed description AWS gives back in lower case.
fn shouting_group(world: &World) -> Value {
    world.configure(json!({"rewrites": [["DescribeSecurityGroups", "LOUD", "loud"]]}));
    world.apply(VPC, vpc());
    with(group(), json!({"description": "LOUD", "replacePolicy": "CreateBeforeDelete"}))
}

#[test]
fn a_respelt_fixed_field_is_learnt_and_only_an_edit_replaces_the_resource() {
    let world = World::new();
    world.configure(json!({"rewrites": [["DescribeInstances", SENT_IMAGE, READ_IMAGE]]}));
    let controller = world.start();
    apply_network(&world);
    let first = ready(&world, INSTANCE, with(instance(), json!({"replacePolicy": "DeleteBeforeCreate"})));
    let [(path, sent, Some(read))] = &respelled(&world, INSTANCE)[..] else { panic!("one spelling") };
    assert!(path == "image" && sent.contains(SENT_IMAGE) && read.contains(READ_IMAGE), "{sent} {read}");
    assert_contains(&world.await_event(INSTANCE, "Respelled").message, &[SENT_IMAGE, READ_IMAGE]);

    controller.kill();
    let (mark, _controller) = (world.mark(), world.start());
    assert_stays_unwritten(&world, mark);
    world.await_condition(INSTANCE, Drifted, "InSync");

    world.edit(INSTANCE, json!({"privateIpAddress": "10.0.1.77"}));
    await_replaced(&world, INSTANCE, &first);
    assert_stays_unwritten(&world, world.mark());
    assert_eq!(world.calls_to("RunInstances").len(), 2);
}

#[test]
fn a_respelt_value_that_can_change_costs_one_more_write_and_its_drift_is_still_undone() {
    let world = World::new();
    world.configure(
        json!({"rewrites": [["DescribeVpcs", "Platform", "platform"], ["DescribeVpcs", "Shop", "shop"]]}),
    );
    let _controller = world.start();
    let id = ready(&world, VPC, with(vpc(), json!({"tags": {"team": "Platform"}})));
    let pair = |sent: &str, read: &str| [("tags[team]".to_owned(), sent.to_owned(), Some(read.to_owned()))];
    let writes = |text: &str| world.calls_to("CreateTags").iter().filter(|call| call.mentions(text)).count();
    assert_eq!((respelled(&world, VPC), writes("Platform")), (pair("Platform", "platform").into(), 1));

    world.edit(VPC, json!({"tags": {"team": "Shop"}}));
    world.await_ready(VPC);
    assert_eq!((respelled(&world, VPC), writes("Shop")), (pair("Shop", "shop").into(), 2));

    assert_stays_unwritten(&world, world.mark());
    hand::set_tag(&world, &id, "team", "other");
    await_tag(&world, VPC, "team", Some("Shop"));
    world.await_event(VPC, "DriftCorrected");
    assert_stays_unwritten(&world, world.mark());
}

#[test]
fn a_write_that_aws_ignores_stalls_after_two_tries_and_other_drift_is_still_undone() {
    let world = World::new();
    let controller = world.start();
    let id = ready(&world, VPC, with(vpc(), json!({"enableDnsHostnames": false, "tags": {"team": "web"}})));
    world.configure(json!({"rewrites": [["DescribeVpcAttribute", "true", "false"]]}));
    let before = world.calls_to("ModifyVpcAttribute").len();
    let tries = || world.calls_to("ModifyVpcAttribute").len() - before;
    world.edit(VPC, json!({"enableDnsHostnames": true}));
    assert_contains(
        &world.await_stalled(VPC, "NotApplied").message,
        &["enableDnsHostnames from false to true"],
    );

    controller.kill();
    let _controller = world.start();
    hand::set_tag(&world, &id, "team", "other");
    await_tag(&world, VPC, "team", Some("web"));
    world.await_sweeps(2);
    assert_eq!(tries(), 2);

    world.ask_to_refresh(VPC);
    world.eventually("another try", || tries() == 3);
    world.configure(json!({"rewrites": []}));
    world.await_ready(VPC);
    assert_eq!(world.status(VPC).attempts, Default::default());
}

#[test]
fn after_a_rebuild_a_fixed_difference_waits_for_a_persons_word() {
    let world = World::new();
    let controller = world.start();
    let spec = shouting_group(&world);
    let [spelt, edited] = [GROUP, "SecurityGroup/edited"].map(|object| ready(&world, object, spec.clone()));
    controller.kill();
    for object in [GROUP, "SecurityGroup/edited"] {
        world.erase(object);
    }
    world.apply(GROUP, spec.clone());
    world.apply("SecurityGroup/edited", with(spec, json!({"description": "another"})));

    let _controller = world.start();
    let stalled = world.await_stalled(GROUP, "ReplacementRequired");
    assert_contains(&stalled.message, &["description from loud to LOUD", "--treat-as"]);
    world.await_stalled("SecurityGroup/edited", "ReplacementRequired");
    assert_eq!(world.calls_to("CreateSecurityGroup").len(), 2);

    assert_contains(&world.stayput("refresh securitygroup --treat-as edit").err, &["KIND/NAME"]);
    world.stayput("refresh securitygroup/web --treat-as spelling").shown(0);
    assert_eq!(world.await_ready(GROUP), spelt);
    world.stayput("refresh securitygroup/edited --treat-as edit").shown(0);
    await_replaced(&world, "SecurityGroup/edited", &edited);
    assert!(hand::find(&world, &edited).is_none());
}

#[test]
fn a_half_made_resource_of_the_first_release_is_not_replaced_for_a_spelling() {
    let world = World::new();
    let controller = world.start();
    ready(&world, GROUP, shouting_group(&world));
    controller.kill();
    // That release stalled here, with no record of the description.
    let old = json!({"uid": null, "spellings": null, "respelled": null, "settingUp": true, "applied": {"description": null}});
    world.kubernetes("PATCH", &format!("{}/status", world.path(GROUP)), &json!({"status": old})).unwrap();

    let (mark, _controller) = (world.mark(), world.start());
    world.await_stalled(GROUP, "ReplacementRequired");
    assert_stays_unwritten(&world, mark);
}

#[test]
fn a_volume_that_vanishes_after_its_create_names_its_key_and_is_tried_again() {
    let world = World::new();
    world.configure(
        json!({"rewrites": [["DescribeVolumes", "(?s)<volumeSet>.*</volumeSet>", "<volumeSet/>"]]}),
    );
    let _controller = world.start();
    let key = "arn:aws:kms:us-east-1:111122223333:key/locked";
    let spec = json!({"availabilityZone": "us-east-1a", "size": 1, "encrypted": true, "kmsKeyId": key});
    world.apply("Volume/data", spec);
    let stalled = world.await_stalled("Volume/data", "AwsRejected");
    assert_contains(&stalled.message, &["vanished after it was created", key]);

    world.configure(json!({"rewrites": []}));
    world.edit("Volume/data", json!({"kmsKeyId": null}));
    world.await_ready("Volume/data");
    assert!(world.events("Volume/data").iter().all(|event| event.reason != "ResourceMissing"));
}
