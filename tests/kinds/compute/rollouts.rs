//! A group is done only when its instances are, and loses none to a delete or a replacement by surprise.

use aws_sdk_autoscaling::types::DeletionProtection;

use super::*;

const TEMPLATE: &str = "LaunchTemplate/web";
const WEB: &str = "AutoScalingGroup/web";

fn fleet(world: &World, more: Value) -> String {
    world.apply(TEMPLATE, template(json!({})));
    network(world);
    ready(world, WEB, group(more))
}

fn instance_versions(world: &World, name: &str) -> Vec<String> {
    let group = read_group(world, name);
    let mut versions =
        Vec::from_iter(group.instances().iter().map(|it| it.launch_template().unwrap().version().unwrap()));
    versions.sort_unstable();
    versions.into_iter().map(str::to_owned).collect()
}

#[test]
fn undoing_a_rollout_half_way_replaces_the_instances_that_it_launched() {
    let world = World::new();
    let _controller = world.start();
    let name = fleet(&world, json!({"instanceRefresh": {}, "desiredCapacity": 2}));
    world.configure(json!({"refreshOutcome": "InProgress"}));
    edit(&world, TEMPLATE, json!({"instanceType": "t3.large"}));
    world.eventually("one bad instance", || instance_versions(&world, &name) == ["1", "2"]);

    edit(&world, TEMPLATE, json!({"instanceType": "t3.micro"}));
    await_message(&world, WEB, &["waiting for the instance refresh", "leads to another version"]);
    assert!(!world.status(WEB).is_ready());
    world.fault(json!({"effect": "holdBefore", "action": "StartInstanceRefresh"}));
    world.configure(json!({"refreshOutcome": "Cancelled"}));
    let second = world.await_held(1).remove(0).params;
    assert_eq!(
        [&second["DesiredConfiguration.LaunchTemplate.Version"], &second["Preferences.SkipMatching"]],
        ["1", "true"]
    );
    world.configure(json!({"refreshOutcome": "Successful"}));
    world.release_held();
    world.await_ready(WEB);
    assert_eq!(instance_versions(&world, &name), ["1", "1"]);
    world.assert_quiet();
}

#[test]
fn a_refresh_waits_for_new_instances_and_not_for_protected_ones_and_takes_no_alias() {
    let world = World::new();
    let _controller = world.start();
    let spec =
        json!({"instanceRefresh": {}, "newInstancesProtectedFromScaleIn": true, "healthCheckGracePeriod": 0});
    let name = fleet(&world, spec);
    let protected = members(&read_group(&world, &name));
    edit(&world, TEMPLATE, json!({"instanceType": "t3.large"}));
    world.await_status(WEB, "to get version 2", |it| {
        it.is_ready() && it.outputs["launchTemplateVersion"] == "2"
    });
    world.assert_quiet();
    let starts = world.calls_to("StartInstanceRefresh");
    assert_eq!((starts.len(), starts[0].params["Preferences.InstanceWarmup"].as_str()), (1, "300"));
    assert_eq!(members(&read_group(&world, &name)), protected);

    world.edit(WEB, json!({"launchTemplateVersion": "$Latest"}));
    assert_contains(&world.await_stalled(WEB, "InvalidSpec").message, &["$Latest", "instanceRefresh"]);
}

#[test]
fn a_failed_refresh_is_not_repeated_once_aws_has_forgotten_it() {
    let world = World::new();
    let _controller = world.start();
    fleet(&world, json!({"instanceRefresh": {}}));
    world.configure(json!({"refreshOutcome": "Failed"}));
    edit(&world, TEMPLATE, json!({"instanceType": "t3.large"}));
    world.await_stalled(WEB, "AwsRejected");
    world.configure(json!({"refreshOutcome": "Forgotten"}));
    world.await_sweeps(5);
    world.await_stalled(WEB, "AwsRejected");
    assert_eq!(world.calls_to("StartInstanceRefresh").len(), 1);
}

#[test]
fn deletion_protection_keeps_a_groups_instances() {
    let world = World::new();
    let _controller = world.start();
    let name = fleet(&world, json!({"desiredCapacity": 3}));
    let protect = |level| {
        let call = autoscaling(&world).update_auto_scaling_group().auto_scaling_group_name(&name);
        block_on(call.deletion_protection(level).send()).unwrap();
    };
    protect(DeletionProtection::PreventForceDeletion);
    let serving = members(&read_group(&world, &name));
    world.delete(WEB);
    assert_contains(&world.await_stalled(WEB, "AwsRejected").message, &["prevent-force-deletion"]);
    assert_eq!((serving.len(), members(&read_group(&world, &name))), (3, serving));
    protect(DeletionProtection::None);
    world.await_gone(WEB);
}

#[test]
fn a_replacement_starts_at_the_capacity_that_scaling_has_reached() {
    for left_to_others in [json!({}), json!({"desiredCapacity": 1, "ignoreFields": ["desiredCapacity"]})] {
        let world = World::new();
        let _controller = start_patiently(&world);
        let spec = json!({"minSize": 0, "maxSize": 6, "replacePolicy": "CreateBeforeDelete"});
        let old = fleet(&world, with(spec, left_to_others));
        let scale = |name: &str, size| {
            let call = autoscaling(&world).set_desired_capacity().auto_scaling_group_name(name);
            block_on(call.desired_capacity(size).send()).unwrap();
        };
        scale(&old, 4);
        world.fault(json!({"effect": "holdBefore", "action": "DeleteAutoScalingGroup"}));
        world.edit(WEB, json!({"name": "next"}));
        world.await_held(1);
        assert_eq!(members(&read_group(&world, "next")).len(), 4);
        world.release_held();
        world.await_ready(WEB);

        scale("next", 2);
        world.assert_quiet();
        assert_eq!(read_group(&world, "next").desired_capacity, Some(2));
        assert!(world.events(WEB).iter().all(|event| event.reason != "FieldReleased"));
    }
}
