use super::*;

const WEB: &str = "Instance/web";

#[test]
fn change_that_needs_a_stop_waits_for_leave_and_survives_kills_while_the_instance_is_down() {
    let world = World::new();
    let mut controller = start_patiently(&world);
    network(&world);
    let id = ready(&world, WEB, instance(json!({})));

    world.edit(WEB, json!({"instanceType": "t3.large", "sourceDestCheck": false}));
    let stalled = world.await_stalled(WEB, "RestartRequired");
    assert!(stalled.message.contains("instanceType") && stalled.message.contains("allowRestart: true"));
    let statuses = world.await_sweeps(3).into_iter().filter(|call| call.subresource.is_some());
    for status in statuses.map(|call| call.body.to_string()) {
        assert!(status.contains("RestartRequired"), "the stall was lifted for a moment: {status}");
    }
    assert_eq!(state_and_type(&world, &id), "running t3.micro");
    assert_eq!(read_instance(&world, &id).source_dest_check, Some(false), "what needs no stop was held up");

    world.fault(json!({"effect": "holdAfter", "action": "StopInstances"}));
    // The first is the dry run.
    world.fault(json!({"effect": "holdBefore", "action": "StartInstances", "skip": 1}));
    world.edit(WEB, json!({"allowRestart": true}));
    for left_as in ["stopped t3.micro", "stopped t3.large"] {
        world.await_held(1);
        controller.kill();
        world.discard_held();
        assert_eq!(state_and_type(&world, &id), left_as);
        controller = start_patiently(&world);
    }
    assert_eq!(world.await_ready(WEB), id);
    assert_eq!(state_and_type(&world, &id), "running t3.large");
    assert_eq!(world.calls_to("StopInstances").len(), 1);
    assert_eq!(world.status(WEB).last_drift, None);
}

#[test]
fn state_is_kept_only_if_the_spec_gives_it_and_a_stopped_instance_changes_without_a_start() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    let id = ready(&world, WEB, instance(json!({"allowRestart": true})));
    let stop_by_hand = || block_on(world.ec2().stop_instances().instance_ids(&id).send()).unwrap();
    stop_by_hand();
    edit(&world, WEB, json!({"instanceType": "t3.small"}));
    assert_eq!(state_and_type(&world, &id), "stopped t3.small");

    edit(&world, WEB, json!({"allowRestart": null, "state": "Running"}));
    assert_eq!(state_and_type(&world, &id), "running t3.small");
    stop_by_hand();
    assert!(world.await_event(WEB, "DriftCorrected").message.contains("state"));
    assert_eq!(state_and_type(&world, &id), "running t3.small");

    edit(&world, WEB, json!({"state": "Stopped", "instanceType": "t3.large", "ebsOptimized": true}));
    assert_eq!(state_and_type(&world, &id), "stopped t3.large");
    assert_eq!(read_instance(&world, &id).ebs_optimized, Some(true));
}

#[test]
fn change_that_cannot_work_costs_no_stop_if_that_can_be_known_and_otherwise_one() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    let id = ready(&world, WEB, instance(json!({"allowRestart": true})));
    for (name, why) in
        [("t3.enormous", "has no type t3.enormous"), ("t4g.small", "cannot run the x86_64 image")]
    {
        world.edit(WEB, json!({"instanceType": name}));
        await_message(&world, WEB, &["spec.instanceType", why]);
    }
    let always = json!({"effect": "failBefore", "count": null});
    let denial = json!({"action": "StartInstances", "status": 403, "code": "UnauthorizedOperation"});
    world.fault(with(always.clone(), denial));
    world.edit(WEB, json!({"instanceType": "t3.small"}));
    assert!(world.await_stalled(WEB, "AccessDenied").message.contains("ec2:StartInstances"));
    assert_eq!(world.calls_to("StopInstances").len(), 0);

    edit(&world, WEB, json!({"instanceType": "t3.micro"}));
    world.clear_faults();
    let refusal = json!({"status": 400, "code": "InvalidParameterCombination", "message": "needs ENA"});
    world.fault(with(always, with(refusal, json!({"action": "ModifyInstanceAttribute"}))));
    world.edit(WEB, json!({"instanceType": "m5.large"}));
    await_message(&world, WEB, &["is not tried again", "needs ENA"]);
    assert_eq!(state_and_type(&world, &id), "running t3.micro");
    assert_eq!(world.calls_to("StopInstances").len(), 1);
}
