//! What a replacement takes over from the old resource, and what undoing one gives back.

use super::*;

const TEMPLATE: &str = "LaunchTemplate/web";
const GROUP: &str = "AutoScalingGroup/web";

#[test]
fn a_template_keeps_what_its_spec_leaves_out_and_does_not_lose_its_user_data_unasked() {
    let world = World::new();
    let _controller = world.start();
    apply_profile(&world, "web");
    let first =
        json!({"instanceProfile": named("web"), "userData": "start", "replacePolicy": "CreateBeforeDelete"});
    let old = ready(&world, TEMPLATE, template(first));
    edit(&world, TEMPLATE, json!({"instanceProfile": null, "userData": null}));
    world.edit(TEMPLATE, json!({"name": "next"}));
    assert_contains(&world.await_stalled(TEMPLATE, "ReplacementConflict").message, &["userData", &old]);

    edit(&world, TEMPLATE, json!({"userData": "start"}));
    let new = world.resource_of(TEMPLATE).id;
    let profile = default_version(&world, &new).launch_template_data.unwrap().iam_instance_profile.unwrap();
    assert_eq!((new != old, profile.name()), (true, Some("web")));
}

#[test]
fn a_volume_stays_encrypted() {
    let world = World::new();
    let _controller = world.start();
    let spec = json!({"encrypted": true, "replacePolicy": "CreateBeforeDelete", "deletionPolicy": "Delete"});
    ready(&world, "Volume/data", volume(spec));
    edit(&world, "Volume/data", json!({"encrypted": null}));
    edit(&world, "Volume/data", json!({"availabilityZone": "us-east-1b"}));
    let new = read_volume(&world, &world.resource_of("Volume/data").id);
    assert_eq!((new.availability_zone(), new.encrypted), (Some("us-east-1b"), Some(true)));
}

#[test]
fn a_group_that_was_being_emptied_gets_its_capacity_back_when_the_edit_is_undone() {
    let world = World::new();
    let _controller = world.start();
    world.apply(TEMPLATE, template(json!({})));
    network(&world);
    ready(&world, GROUP, group(json!({"name": "old", "minSize": 0, "replacePolicy": "CreateBeforeDelete"})));
    let call = autoscaling(&world).set_desired_capacity().auto_scaling_group_name("old");
    block_on(call.desired_capacity(3).send()).unwrap();
    let busy = json!({"status": 400, "code": "ResourceInUse", "contains": "Name=old"});
    world.fault(with(denial("DeleteAutoScalingGroup"), busy));
    world.edit(GROUP, json!({"name": "next"}));
    world.eventually("it to be emptied", || read_group(&world, "old").desired_capacity == Some(0));

    edit(&world, GROUP, json!({"name": "old"}));
    assert_eq!((world.resource_of(GROUP).id.as_str(), members(&read_group(&world, "old")).len()), ("old", 3));
}
