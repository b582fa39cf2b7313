use super::*;

const WEB: &str = "AutoScalingGroup/web";

fn ready_group(world: &World, more: Value) -> String {
    world.apply("LaunchTemplate/web", template(json!({})));
    network(world);
    ready(world, WEB, group(more))
}

#[test]
fn group_is_ready_only_while_its_capacity_is_healthy_and_in_service() {
    let world = World::new();
    let _controller = world.start();
    let name = ready_group(&world, json!({}));
    world.configure(json!({"launchFailure": "the zone has no t3.micro left"}));
    world.edit(WEB, json!({"minSize": 2}));
    await_message(&world, WEB, &["1 of its capacity of 2 in service", "the zone has no t3.micro left"]);
    assert!(!world.status(WEB).is_ready());
    world.configure(json!({"launchFailure": null}));
    world.await_ready(WEB);

    let call = autoscaling(&world).set_instance_health().instance_id(&members(&read_group(&world, &name))[0]);
    block_on(call.health_status("Unhealthy").send()).unwrap();
    await_message(&world, WEB, &["1 of its capacity of 2 in service"]);
}

#[test]
fn stack_applied_at_once_is_retried_while_its_profile_is_invalid() {
    let world = World::new();
    let _controller = world.start();
    world.fault(json!({
        "effect": "failBefore", "action": "CreateAutoScalingGroup", "count": 3, "status": 400, "code": "ValidationError",
        "message": "You must use a valid fully-formed launch template. Invalid IAM Instance Profile name",
    }));
    world.apply(WEB, group(json!({})));
    world.apply("LaunchTemplate/web", template(json!({"instanceProfile": named("web")})));
    apply_profile(&world, "web");
    network(&world);
    assert_eq!(world.await_ready(WEB), world.resource_of(WEB).id);
    assert_eq!(world.faults_fired(), 3);
    assert!(warnings(&world, WEB).iter().all(|reason| reason == "Retrying"));
}

#[test]
fn edits_leave_an_autoscalers_capacity_alone_and_instances_get_only_the_propagated_tags() {
    let world = World::new();
    let _controller = world.start();
    let name = ready_group(&world, json!({"tags": {"team": "web"}, "propagatedTags": {"role": "api"}}));
    let instance = read_instance(&world, &members(&read_group(&world, &name))[0]);
    let keys = instance.tags().iter().filter_map(|tag| tag.key()).filter(|key| !key.starts_with("aws:"));
    assert_eq!(Vec::from_iter(keys), ["role"]);

    let call = autoscaling(&world).set_desired_capacity().auto_scaling_group_name(&name).desired_capacity(3);
    block_on(call.send()).unwrap();
    let swapped =
        json!({"tags": {"team": null, "role": "api"}, "propagatedTags": {"role": null, "team": "web"}});
    let mixed = json!({"overrides": [{"instanceType": "m5.large"}]});
    edit(&world, WEB, with(swapped, json!({"maxSize": 6, "mixedInstancesPolicy": mixed})));
    let read = read_group(&world, &name);
    assert_eq!((read.desired_capacity, read.max_size), (Some(3), Some(6)));
    assert!(read.mixed_instances_policy.is_some());
    let propagates = |key| read.tags().iter().find(|tag| tag.key() == Some(key)).unwrap().propagate_at_launch;
    assert_eq!((propagates("team"), propagates("role")), (Some(true), Some(false)));

    edit(
        &world,
        WEB,
        json!({"mixedInstancesPolicy": {"overrides": null}, "newInstancesProtectedFromScaleIn": true}),
    );
    let read = read_group(&world, &name);
    assert_eq!((read.mixed_instances_policy, read.new_instances_protected_from_scale_in), (None, Some(true)));
    assert_eq!(world.status(WEB).last_drift, None);
}

#[test]
fn delete_drains_the_group_is_never_forced_and_names_protected_instances() {
    let world = World::new();
    let _controller = world.start();
    let name = ready_group(&world, json!({"newInstancesProtectedFromScaleIn": true}));
    world.apply("AutoScalingGroup/rival", group(json!({"name": name})));
    world.await_stalled("AutoScalingGroup/rival", "NameTaken");

    let protected = members(&read_group(&world, &name)).remove(0);
    world.delete(WEB);
    await_message(&world, WEB, &["protected from scale-in", &protected]);
    assert_eq!(state_and_type(&world, &protected), "running t3.micro");
    assert_eq!(read_group(&world, &name).max_size, Some(0));
    assert!(
        world.calls_to("DeleteAutoScalingGroup").iter().all(|call| !call.params.contains_key("ForceDelete"))
    );
}
