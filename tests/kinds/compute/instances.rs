use super::*;

const WEB: &str = "Instance/web";

#[test]
fn new_instances_and_templates_require_imdsv2_unless_told_otherwise() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    let cases = [
        ("silent", json!({}), "required"),
        ("partial", json!({"metadataOptions": {"httpPutResponseHopLimit": 2}}), "required"),
        ("legacy", json!({"metadataOptions": {"httpTokens": "optional"}}), "optional"),
    ];
    for (name, options, _) in &cases {
        world.apply(&format!("Instance/{name}"), instance(options.clone()));
        world.apply(&format!("LaunchTemplate/{name}"), template(options.clone()));
    }
    world.await_all_ready();
    for object in ["Instance/partial", "LaunchTemplate/partial"] {
        edit(&world, object, json!({"metadataOptions": {"httpPutResponseHopLimit": 3}}));
    }
    for (name, _, tokens) in cases {
        let instance = read_instance(&world, &world.await_ready(&format!("Instance/{name}")));
        assert_eq!(instance.metadata_options.unwrap().http_tokens, Some(tokens.into()), "{name}");
        let data = default_version(&world, &world.await_ready(&format!("LaunchTemplate/{name}")));
        let options = data.launch_template_data.unwrap().metadata_options.unwrap();
        assert_eq!(options.http_tokens, Some(tokens.into()), "{name}");
    }
}

#[test]
fn protection_is_kept_and_a_delete_never_lifts_it() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    let id = ready(&world, WEB, instance(json!({"disableApiTermination": true})));
    edit(&world, WEB, json!({"disableApiStop": true}));
    let modify = || world.ec2().modify_instance_attribute().instance_id(&id);
    let off = || aws_sdk_ec2::types::AttributeBooleanValue::builder().value(false).build();
    block_on(modify().disable_api_termination(off()).send()).unwrap();
    assert!(world.await_event(WEB, "DriftCorrected").message.contains("disableApiTermination"));

    world.delete(WEB);
    await_message(&world, WEB, &["--no-disable-api-stop", &id]);
    block_on(modify().disable_api_stop(off()).send()).unwrap();
    await_message(&world, WEB, &["--no-disable-api-termination", &id]);
    assert_eq!(state_and_type(&world, &id), "running t3.micro");
    block_on(modify().disable_api_termination(off()).send()).unwrap();
    world.await_gone(WEB);
    assert_eq!(state_and_type(&world, &id), "terminated t3.micro");
}

#[test]
fn profile_is_retried_while_ec2_calls_it_invalid_and_swapped_without_a_gap() {
    let world = World::new();
    let _controller = world.start();
    world.fault(json!({
        "effect": "failBefore", "action": "RunInstances", "count": 2, "status": 400, "code": "InvalidParameterValue",
        "message": "Value (blue) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name",
    }));
    ["blue", "green"].into_iter().for_each(|name| apply_profile(&world, name));
    network(&world);
    let id = ready(&world, WEB, instance(json!({"instanceProfile": named("blue")})));
    assert_eq!(world.faults_fired(), 2);
    assert!(warnings(&world, WEB).iter().all(|reason| reason == "Retrying"));

    world.await_all_ready();
    let mark = world.mark();
    edit(&world, WEB, json!({"instanceProfile": named("green")}));
    assert_eq!(writes_since(&world, mark), ["ReplaceIamInstanceProfileAssociation"]);
    assert!(read_instance(&world, &id).iam_instance_profile.unwrap().arn.unwrap().ends_with("/green"));
}

#[test]
fn disk_changes_in_place_while_a_further_one_needs_a_new_instance() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    let root = |ebs: Value| json!({"deviceName": "/dev/xvda", "ebs": ebs});
    let first = root(json!({"volumeSize": 100, "volumeType": "io1", "iops": 4000}));
    let id = ready(&world, WEB, instance(json!({"blockDeviceMappings": [first], "tags": {"team": "web"}})));

    let second =
        root(json!({"volumeSize": 150, "volumeType": "gp3", "iops": 4000, "deleteOnTermination": false}));
    edit(&world, WEB, json!({"blockDeviceMappings": [second]}));
    let device = read_instance(&world, &id).block_device_mappings()[0].ebs.clone().unwrap();
    let disk = read_volume(&world, device.volume_id().unwrap());
    assert_eq!((disk.size, disk.volume_type.clone(), disk.iops), (Some(150), Some("gp3".into()), Some(4000)));
    assert_eq!(device.delete_on_termination, Some(false));
    assert_eq!(Vec::from_iter(disk.tags().iter().filter_map(|tag| tag.key())), ["team"]);
    assert_eq!(world.calls_to("ModifyVolume").len(), 1);

    let further = json!({"deviceName": "/dev/sdf", "ebs": {"volumeSize": 10}});
    world.edit(WEB, json!({"blockDeviceMappings": [second, further]}));
    assert!(world.await_stalled(WEB, "ReplacementRequired").message.contains("/dev/sdf"));
}
