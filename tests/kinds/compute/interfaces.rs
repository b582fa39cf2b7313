//! Instances that AWS treats differently: with a second interface, without metadata, or in a disrupted zone.

use super::*;

const WEB: &str = "Instance/web";

#[test]
fn security_groups_change_on_an_instance_that_has_gained_an_interface() {
    let world = World::new();
    let _controller = world.start();
    let subnet = network(&world);
    let [_, green] = ["SecurityGroup/blue", "SecurityGroup/green"]
        .map(|it| ready(&world, it, json!({"vpc": named("main")})));
    let id = ready(&world, WEB, instance(json!({"securityGroups": [named("blue")]})));
    let primary = read_instance(&world, &id).network_interfaces()[0].network_interface_id.clone().unwrap();
    let second = block_on(world.ec2().create_network_interface().subnet_id(subnet).send()).unwrap();
    let call = world.ec2().attach_network_interface().instance_id(&id).device_index(1);
    block_on(call.set_network_interface_id(second.network_interface.unwrap().network_interface_id).send())
        .unwrap();

    edit(&world, WEB, json!({"securityGroups": [named("green")]}));
    let read =
        block_on(world.ec2().describe_network_interfaces().network_interface_ids(primary).send()).unwrap();
    let groups = read.network_interfaces()[0].groups().iter().filter_map(|group| group.group_id());
    assert_eq!(Vec::from_iter(groups), [green]);
    world.assert_quiet();
}

#[test]
fn the_metadata_service_goes_off_alone_and_comes_back_with_all_of_its_options() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    let off = json!({"metadataOptions": {"httpEndpoint": "disabled", "httpPutResponseHopLimit": 2}});
    let id = ready(&world, WEB, instance(off.clone()));
    let options = || {
        let options = read_instance(&world, &id).metadata_options.unwrap();
        format!("{} {}", options.http_endpoint.unwrap(), options.http_tokens.unwrap_or("".into()))
    };
    assert!(options().starts_with("disabled"));
    edit(&world, WEB, json!({"metadataOptions": {"httpEndpoint": "enabled"}}));
    assert_eq!(options(), "enabled required");
    edit(&world, WEB, off);
    assert!(options().starts_with("disabled"));
    world.assert_quiet();
}

#[test]
fn an_instance_is_read_by_its_id_while_aws_fails_every_filter() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    let id = ready(&world, WEB, instance(json!({"state": "Running"})));
    world.fault(json!({"effect": "failBefore", "action": "DescribeInstances", "contains": "Filter.1.Name", "count": null}));
    block_on(world.ec2().stop_instances().instance_ids(&id).send()).unwrap();
    world.eventually("it to be started again", || state_and_type(&world, &id) == "running t3.micro");
}

#[test]
fn a_denial_whose_encoded_text_varies_is_one_event() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    ready(&world, WEB, instance(json!({})));
    for attempt in 0..3 {
        let message = format!("You are not authorized. Encoded authorization failure message: x{attempt}");
        world.fault(with(denial("MonitorInstances"), json!({"count": 1, "message": message})));
    }
    edit(&world, WEB, json!({"monitoring": true}));
    assert_eq!((world.faults_fired(), warnings(&world, WEB)), (3, vec!["AccessDenied".to_owned()]));
}
