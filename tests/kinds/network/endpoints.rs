use aws_sdk_ec2::types::VpcEndpoint;
use serde_json::json;

use super::{routes::routes, *};

fn read(world: &World, id: &str) -> VpcEndpoint {
    block_on(world.ec2().describe_vpc_endpoints().vpc_endpoint_ids(id).send()).unwrap().vpc_endpoints()[0]
        .clone()
}

#[test]
fn gateway_endpoint_is_born_with_its_policy_and_its_table_leaves_its_route_alone() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let table = ready(&world, "RouteTable/main", json!({"vpc": named("main"), "routes": []}));
    let objects = json!({"arnOf": {"kind": "Bucket", "name": "data"}, "suffix": "/*"});
    let statement =
        json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects});
    let spec = json!({
        "vpc": named("main"), "serviceName": "com.amazonaws.us-east-1.s3", "routeTables": [named("main")],
        "policyDocument": {"Version": "2012-10-17", "Statement": [statement]},
    });
    world.apply("VpcEndpoint/s3", spec);
    world.await_reconciling("VpcEndpoint/s3", "WaitingForReference");
    let bucket = ready(&world, "Bucket/data", json!({"deletionPolicy": "Delete"}));
    let id = world.await_ready("VpcEndpoint/s3");
    assert!(world.calls_to("CreateVpcEndpoint")[0].mentions(&format!("arn:aws:s3:::{bucket}/*")));

    edit(&world, "VpcEndpoint/s3", json!({"policyDocument": ""}));
    assert!(!read(&world, &id).policy_document.unwrap().contains(&bucket));
    world.assert_quiet();
    assert!(routes(&world, &table)[1].ends_with(&id));
}

#[test]
fn interface_endpoint_changes_subnets_groups_and_dns_in_one_call() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let [old_subnet, subnet] = [("old", 0), ("new", 1)].map(|(name, number)| subnet(&world, name, number));
    let [old_group, group] = ["SecurityGroup/old", "SecurityGroup/new"]
        .map(|object| ready(&world, object, json!({"vpc": named("main")})));
    let spec = json!({
        "vpc": named("main"), "serviceName": "com.amazonaws.us-east-1.sqs", "vpcEndpointType": "Interface",
        "subnets": [named("old")], "securityGroups": [named("old")], "privateDnsEnabled": true,
    });
    let id = ready(&world, "VpcEndpoint/sqs", spec);
    assert_eq!(read(&world, &id).private_dns_enabled, Some(true));

    let moved =
        json!({"subnets": [named("new")], "securityGroups": [named("new")], "privateDnsEnabled": false});
    edit(&world, "VpcEndpoint/sqs", moved);
    let is_as_edited = || {
        let endpoint = read(&world, &id);
        let groups = Vec::from_iter(endpoint.groups().iter().filter_map(|group| group.group_id()));
        endpoint.subnet_ids() == [subnet.as_str()]
            && groups == [&group]
            && endpoint.private_dns_enabled == Some(false)
    };
    assert!(is_as_edited(), "{:#?}", read(&world, &id));
    assert_eq!(world.calls_to("ModifyVpcEndpoint").len(), 1);

    let by_hand = world.ec2().modify_vpc_endpoint().vpc_endpoint_id(&id).private_dns_enabled(true);
    block_on(by_hand.add_subnet_ids(old_subnet).add_security_group_ids(old_group).send()).unwrap();
    world.eventually("the drift to be corrected", is_as_edited);
    world.delete_all();
    assert_eq!(world.inventory(), []);
}

#[test]
fn private_dns_for_s3_needs_no_gateway_endpoint() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    subnet(&world, "main", 0);
    for (object, at_create) in [("VpcEndpoint/first", true), ("VpcEndpoint/later", false)] {
        let spec = json!({
            "vpc": named("main"), "serviceName": "com.amazonaws.us-east-1.s3", "vpcEndpointType": "Interface",
            "subnets": [named("main")], "privateDnsEnabled": at_create,
        });
        let id = ready(&world, object, spec);
        edit(&world, object, json!({"privateDnsEnabled": true}));
        let read = block_on(world.ec2().describe_vpc_endpoints().vpc_endpoint_ids(id).send()).unwrap();
        assert_eq!(read.vpc_endpoints()[0].private_dns_enabled, Some(true));
    }
}

#[test]
fn an_endpoint_gets_no_new_clients_while_its_narrower_policy_is_refused() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    ready(&world, "RouteTable/main", json!({"vpc": named("main")}));
    let spec = json!({"vpc": named("main"), "serviceName": "com.amazonaws.us-east-1.s3", "routeTables": []});
    let id = ready(&world, "VpcEndpoint/s3", spec);
    let refusal = crate::e2e::specs::denial("ModifyVpcEndpoint");
    world.fault(crate::e2e::specs::with(refusal, json!({"contains": "PolicyDocument"})));
    let statement = json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "*"});
    world.edit(
        "VpcEndpoint/s3",
        json!({"routeTables": [named("main")], "policyDocument": {"Statement": [statement]}}),
    );
    world.await_stalled("VpcEndpoint/s3", "AccessDenied");
    assert_eq!(read(&world, &id).route_table_ids().len(), 0);
}
