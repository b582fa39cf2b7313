//! Objects that manage a part of a native resource: a rule, a route, a group's capacity.

use serde_json::{Value, json};

use crate::harness::{World, block_on};

const RULE: &str = "EC2SecurityGroupIngress/metrics";

fn id_of(kind: &str, name: &str, namespace: &str) -> Value {
    json!({"valueOf": {"kind": kind, "name": name, "namespace": namespace}})
}

fn on_services(kinds: &[&str]) -> World {
    let world = World::with(kinds);
    world.configure(json!({"serviceHandlers": true}));
    world.apply("Vpc/main", json!({"cidrBlock": "10.0.0.0/16"}));
    world
}

fn open_ports(world: &World, group: &str) -> Vec<i32> {
    let shown = block_on(world.ec2().describe_security_groups().group_ids(group).send()).unwrap();
    let mut ports =
        Vec::from_iter(shown.security_groups()[0].ip_permissions().iter().flat_map(|it| it.from_port));
    ports.sort();
    ports
}

#[test]
fn a_team_adds_a_rule_to_a_group_that_is_shared_with_it() {
    let kinds = ["Vpc", "SecurityGroup", "EC2SecurityGroupIngress"];
    let (world, team) = (on_services(&kinds), World::new());
    let namespaces = format!("{},{}", world.namespace, team.namespace);
    let _controller = world.controller_for(&kinds).flag("--watch-namespaces", &namespaces).start();
    let listed = |port: u16| json!({"protocol": "tcp", "fromPort": port, "cidrBlocks": ["10.0.0.0/8"]});
    world.apply("SecurityGroup/shared", json!({"vpc": {"name": "main"}, "ingress": [listed(443)]}));
    let group = world.await_ready("SecurityGroup/shared");
    let rule = json!({"GroupId": group, "IpProtocol": "tcp", "FromPort": 9100, "ToPort": 9100, "CidrIp": "10.0.0.0/8"});
    team.apply(RULE, json!({"properties": rule}));
    assert!(team.await_stalled(RULE, "InvalidSpec").message.contains("its shareWith has to list"));

    world.edit("SecurityGroup/shared", json!({"shareWith": [team.namespace]}));
    team.await_ready(RULE);
    // A rule that is opened by hand goes. So does none whose object stalls on an edit.
    team.edit(RULE, json!({"properties": {"ToPort": 9101}}));
    team.await_stalled(RULE, "ReplacementRequired");
    let by_hand = world.ec2().authorize_security_group_ingress().group_id(&group).ip_protocol("tcp");
    block_on(by_hand.from_port(22).to_port(22).cidr_ip("0.0.0.0/0").send()).unwrap();
    world.eventually("port 22 to close", || open_ports(&world, &group) == [443, 9100]);
    team.edit(RULE, json!({"properties": {"ToPort": 9100}}));
    team.await_ready(RULE);
    world.await_status("SecurityGroup/shared", "to be in sync", |status| status.drift.is_empty());
    world.assert_at_rest(1);
    assert_eq!(world.calls_to("RevokeSecurityGroupIngress").len(), 1);

    team.delete_all();
    assert_eq!(open_ports(&world, &group), [443]);
}

#[test]
fn a_rule_stays_while_its_object_in_another_shard_is_not_bound_yet() {
    let kinds = ["Vpc", "SecurityGroup", "EC2SecurityGroupIngress"];
    let world = on_services(&kinds);
    let (account, first) = (&world.namespace, world.start_for(&kinds));
    world.apply(&format!("Account/{account}"), json!({"allowedNamespaces": [world.namespace]}));
    world.apply("SecurityGroup/shared", json!({"vpc": {"name": "main"}, "ingress": [], "account": account}));
    world.apply("SecurityGroup/peer", json!({"vpc": {"name": "main"}}));
    let group = world.await_ready("SecurityGroup/shared");
    let peer = id_of("SecurityGroup", "peer", &world.namespace);
    let rule = json!({"GroupId": group, "IpProtocol": "tcp", "FromPort": 9100, "ToPort": 9100, "SourceSecurityGroupId": peer});
    world.apply(RULE, json!({"properties": rule}));
    world.await_all_ready();
    first.kill();

    // As after a rebuild. Only the peer's ID tells which rule the object means, and this shard has not cached it.
    world.erase(RULE);
    world.apply(RULE, json!({"properties": rule}));
    let by_hand = world.ec2().authorize_security_group_ingress().group_id(&group).ip_protocol("tcp");
    block_on(by_hand.from_port(22).to_port(22).cidr_ip("0.0.0.0/0").send()).unwrap();
    let _shard = world.controller_for(&kinds).flag("--accounts", account).start();
    world.await_event("SecurityGroup/shared", "DriftCorrected");
    assert_eq!(open_ports(&world, &group), [9100]);
}

#[test]
fn a_route_stays_beside_the_tables_own_and_can_be_handed_to_the_table() {
    let kinds = ["Vpc", "InternetGateway", "RouteTable", "EC2Route"];
    let world = on_services(&kinds);
    let _controller = world.start_for(&kinds);
    let table = |routes: Value| json!({"vpc": {"name": "main"}, "routes": routes});
    world.apply("InternetGateway/main", json!({"vpc": {"name": "main"}}));
    world.apply("RouteTable/main", table(json!([])));
    let (ours, gateway) =
        (id_of("RouteTable", "main", &world.namespace), id_of("InternetGateway", "main", &world.namespace));
    let route = json!({"RouteTableId": ours, "DestinationCidrBlock": "0.0.0.0/0", "GatewayId": gateway});
    world.apply("EC2Route/out", json!({"properties": route}));
    world.await_all_ready();
    world.assert_at_rest(1);
    assert_eq!(world.status("RouteTable/main").last_drift, None);

    world.apply(
        "RouteTable/main",
        table(json!([{"destinationCidrBlock": "0.0.0.0/0", "internetGateway": {"name": "main"}}])),
    );
    let message = world.await_stalled("EC2Route/out", "InvalidSpec").message;
    assert!(message.contains("RouteTable/main manages routes[0.0.0.0/0]"), "{message}");
    let id = world.await_ready("RouteTable/main");
    block_on(world.ec2().delete_route().route_table_id(&id).destination_cidr_block("0.0.0.0/0").send())
        .unwrap();
    world.await_event("RouteTable/main", "DriftCorrected");
    world.delete("EC2Route/out");
    world.await_gone("EC2Route/out");
    let shown = block_on(world.ec2().describe_route_tables().route_table_ids(id).send()).unwrap();
    assert_eq!(shown.route_tables()[0].routes().len(), 2);
    assert_eq!(["DeleteResource", "DeleteRoute"].map(|action| world.calls_to(action).len()), [0, 0]);
}

#[test]
fn a_part_that_is_a_whole_field_stalls_while_its_parent_manages_that() {
    let kinds = ["Bucket", "S3BucketPolicy"];
    let world = World::with(&kinds);
    let _controller = world.start_for(&kinds);
    world.apply("Bucket/main", json!({"policy": ""}));
    let policy =
        json!({"Bucket": id_of("Bucket", "main", &world.namespace), "PolicyDocument": {"Statement": []}});
    world.apply("S3BucketPolicy/main", json!({"properties": policy}));
    assert!(
        world
            .await_stalled("S3BucketPolicy/main", "InvalidSpec")
            .message
            .contains("Bucket/main manages the policy")
    );
    assert_eq!(world.made(), 0);
}

#[test]
fn what_a_policy_or_a_schedule_moves_is_no_drift_and_an_edit_still_applies() {
    const GROUP: &str = "AutoScalingGroup/web";
    let parts = ["AutoScalingScalingPolicy", "AutoScalingScheduledAction", "AutoScalingLifecycleHook"];
    let kinds = [&["Vpc", "Subnet", "LaunchTemplate", "AutoScalingGroup"][..], &parts].concat();
    let world = on_services(&kinds);
    let _controller = world.start_for(&kinds);
    world.apply_fleet("web", json!({"minSize": 1, "maxSize": 4, "desiredCapacity": 1}));
    let properties = [
        json!({"PolicyType": "SimpleScaling", "ScalingAdjustment": 1}),
        json!({"MinSize": 2, "Recurrence": "0 8 * * *"}),
        json!({"LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING"}),
    ];
    for (kind, mut properties) in parts.into_iter().zip(properties) {
        properties["AutoScalingGroupName"] = id_of("AutoScalingGroup", "web", &world.namespace);
        world.apply(&format!("{kind}/web"), json!({"properties": properties}));
    }
    world.await_all_ready();

    let name = world.await_ready(GROUP);
    let scaling = aws_sdk_autoscaling::Client::new(&world.aws_config());
    let call = scaling.update_auto_scaling_group().auto_scaling_group_name(&name);
    block_on(call.min_size(2).desired_capacity(3).max_size(9).send()).unwrap();
    world.eventually("only maxSize to go back", || world.sizes(&name) == [2, 3, 4]);
    world.assert_at_rest(3);
    assert_eq!((world.sizes(&name), world.status(GROUP).drift), ([2, 3, 4], vec![]));
    world.edit(GROUP, json!({"desiredCapacity": 2}));
    world.eventually("the edit", || world.sizes(&name) == [2, 2, 4]);

    parts.iter().for_each(|kind| world.delete(&format!("{kind}/web")));
    world.eventually("the spec to hold again", || world.sizes(&name) == [1, 2, 4]);
}
