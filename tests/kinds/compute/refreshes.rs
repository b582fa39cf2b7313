use aws_sdk_autoscaling::types::LaunchTemplateSpecification;

use super::*;

const TEMPLATE: &str = "LaunchTemplate/web";
const WEB: &str = "AutoScalingGroup/web";
const OLDER_IMAGE: &str = "ami-0a000000000000001";

fn version(world: &World, name: &str) -> String {
    read_group(world, name).launch_template.unwrap().version.unwrap()
}

#[test]
fn new_image_reaches_groups_by_number_and_replaces_instances_only_where_a_refresh_is_asked_for() {
    let world = World::new();
    let controller = start_patiently(&world);
    world.apply(TEMPLATE, template(json!({"image": {"id": OLDER_IMAGE}})));
    network(&world);
    let refresh = json!({"minHealthyPercentage": 50, "autoRollback": true});
    let refreshed = ready(&world, WEB, group(json!({"instanceRefresh": refresh})));
    let plain = ready(&world, "AutoScalingGroup/plain", group(json!({})));
    let pinned = ready(&world, "AutoScalingGroup/pinned", group(json!({"launchTemplateVersion": "1"})));

    world.configure(json!({"refreshOutcome": "InProgress"}));
    world.fault(json!({"effect": "holdAfter", "action": "StartInstanceRefresh"}));
    world.edit(TEMPLATE, json!({"image": {"id": IMAGE}}));
    let start = world.await_held(1).remove(0);
    assert_eq!(start.params["DesiredConfiguration.LaunchTemplate.Version"], "2");
    assert_eq!(start.params["Preferences.AutoRollback"], "true");
    assert_eq!(start.params["Preferences.MinHealthyPercentage"], "50");
    controller.kill();
    world.discard_held();
    let _controller = start_patiently(&world);
    await_message(&world, WEB, &["waiting for the instance refresh"]);
    assert_eq!(version(&world, &refreshed), "1", "AWS needs the old version to roll back to");

    // It succeeds between a read of the group and one of its refreshes.
    world.fault(json!({"effect": "holdBefore", "action": "DescribeInstanceRefreshes"}));
    world.await_held(1);
    world.configure(json!({"refreshOutcome": "Successful"}));
    world.release_held();
    world.eventually("the plain group to follow", || version(&world, &plain) == "2");
    world.await_all_ready();
    for (name, number, image) in
        [(refreshed, "2", IMAGE), (plain, "2", OLDER_IMAGE), (pinned, "1", OLDER_IMAGE)]
    {
        let running = read_instance(&world, &members(&read_group(&world, &name))[0]).image_id.unwrap();
        assert_eq!((version(&world, &name).as_str(), running.as_str()), (number, image), "{name}");
    }
    assert_eq!(world.calls_to("StartInstanceRefresh").len(), 1);
}

#[test]
fn refresh_that_was_rolled_back_stalls_and_is_not_tried_again_until_the_template_changes() {
    let world = World::new();
    let _controller = world.start();
    world.apply(TEMPLATE, template(json!({})));
    network(&world);
    let name = ready(&world, WEB, group(json!({"instanceRefresh": {"autoRollback": true}})));
    world.configure(json!({"refreshOutcome": "RollbackSuccessful"}));
    world.edit(TEMPLATE, json!({"userData": "exit 1"}));
    assert!(
        world.await_stalled(WEB, "AwsRejected").message.contains("version 2 ended as RollbackSuccessful")
    );
    assert_eq!((version(&world, &name).as_str(), world.calls_to("StartInstanceRefresh").len()), ("1", 1));

    world.configure(json!({"refreshOutcome": "Successful"}));
    world.edit(TEMPLATE, json!({"userData": "exit 0"}));
    world.await_ready(WEB);
    assert_eq!(version(&world, &name), "3");

    let first =
        LaunchTemplateSpecification::builder().launch_template_id(world.await_ready(TEMPLATE)).version("1");
    let call = autoscaling(&world).update_auto_scaling_group().auto_scaling_group_name(&name);
    block_on(call.launch_template(first.build()).send()).unwrap();
    world.await_event(WEB, "DriftCorrected");
    let starts = world.calls_to("StartInstanceRefresh");
    let skips = starts.iter().map(|call| call.params.contains_key("Preferences.SkipMatching"));
    assert_eq!(Vec::from_iter(skips), [false, false, true], "drift should cost no instance that is right");
}
