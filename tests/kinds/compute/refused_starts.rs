//! A change that needs a restart never leaves the instance down.

use super::*;

const WEB: &str = "Instance/web";

fn serving(world: &World, more: Value) -> String {
    network(world);
    ready(world, WEB, instance(with(json!({"allowRestart": true}), more)))
}

#[test]
fn a_type_that_cannot_be_ebs_optimized_costs_no_stop() {
    let world = World::new();
    let _controller = world.start();
    let id = serving(&world, json!({"ebsOptimized": true}));
    world.edit(WEB, json!({"instanceType": "t2.micro"}));
    assert_contains(&world.await_stalled(WEB, "AwsRejected").message, &["t2.micro", "ebsOptimized"]);
    assert_eq!(
        (state_and_type(&world, &id), world.calls_to("StopInstances").len()),
        ("running t3.micro".into(), 0)
    );
}

#[test]
fn a_refused_start_goes_back_to_the_old_type_through_a_crash_and_is_tried_again_only_when_asked() {
    let world = World::new();
    let controller = start_patiently(&world);
    let id = serving(&world, json!({}));
    world.configure(json!({"unstartableTypes": ["t3.large"]}));
    world.fault(json!({"effect": "holdAfter", "action": "StartInstances", "anyWrite": true}));
    world.edit(WEB, json!({"instanceType": "t3.large"}));
    world.await_held(1);
    controller.kill();
    world.discard_held();

    let controller = world.start();
    assert_contains(&world.await_stalled(WEB, "AwsRejected").message, &["ec2:StartInstances", "Unsupported"]);
    assert_eq!(state_and_type(&world, &id), "running t3.micro");
    controller.kill();
    let _controller = world.start();
    world.edit(WEB, json!({"tags": {"team": "web"}}));
    world.await_stalled(WEB, "AwsRejected");
    world.await_sweeps(3);
    assert_eq!(world.calls_to("StopInstances").len(), 1);

    world.configure(json!({"unstartableTypes": []}));
    world.ask_to_refresh(WEB);
    world.await_ready(WEB);
    assert_eq!(state_and_type(&world, &id), "running t3.large");
}

#[test]
fn a_lack_of_capacity_for_the_new_type_is_not_waited_out_with_the_instance_down() {
    let world = World::new();
    let _controller = start_patiently(&world);
    let id = serving(&world, json!({}));
    let code = "InsufficientInstanceCapacity";
    world.fault(json!({"effect": "failBefore", "action": "StartInstances", "anyWrite": true, "code": code}));
    world.edit(WEB, json!({"instanceType": "t3.large"}));
    assert_contains(&world.await_stalled(WEB, "AwsRejected").message, &[code]);
    assert_eq!(state_and_type(&world, &id), "running t3.micro");
}

#[test]
fn a_start_that_aws_accepts_and_gives_up_is_shown_and_tried_again() {
    let world = World::new();
    let _controller = world.start();
    let id = serving(&world, json!({}));
    world.configure(json!({"startFailure": "Client.InternalError"}));
    world.edit(WEB, json!({"instanceType": "t3.large"}));
    assert_contains(
        &world.await_stalled(WEB, "AwsRejected").message,
        &["stopped again", "Client.InternalError"],
    );
    assert_contains(&world.status(WEB).outputs["stateReason"], &["Client.InternalError"]);

    world.configure(json!({"startFailure": null}));
    world.eventually("the old instance to be back", || state_and_type(&world, &id) == "running t3.micro");
    assert_eq!(world.calls_to("StopInstances").len(), 1);
}
