use aws_sdk_ec2::types::{Subnet, Tenancy, Vpc};
use serde_json::json;

use super::*;
use crate::harness::manifest;

fn read_vpc(world: &World, id: &str) -> Vpc {
    block_on(world.ec2().describe_vpcs().vpc_ids(id).send()).unwrap().vpcs()[0].clone()
}

fn read_subnet(world: &World, id: &str) -> Subnet {
    block_on(world.ec2().describe_subnets().subnet_ids(id).send()).unwrap().subnets()[0].clone()
}

#[test]
fn tenancy_changes_in_place_only_to_default() {
    let world = World::new();
    let _controller = world.start();
    let id = ready(&world, "Vpc/main", json!({"cidrBlock": "10.0.0.0/16", "instanceTenancy": "dedicated"}));
    assert_eq!(read_vpc(&world, &id).instance_tenancy, Some(Tenancy::Dedicated));
    edit(&world, "Vpc/main", json!({"instanceTenancy": "default"}));
    assert_eq!(read_vpc(&world, &id).instance_tenancy, Some(Tenancy::Default));
    world.edit("Vpc/main", json!({"instanceTenancy": "dedicated"}));
    world.await_stalled("Vpc/main", "ReplacementRequired");
}

#[test]
fn subnet_takes_a_secondary_range_a_zone_id_and_its_share_of_the_ipv6_range() {
    let world = World::new();
    let _controller = world.start();
    let ranges = json!({
        "cidrBlock": "10.0.0.0/16", "secondaryCidrBlocks": ["100.64.0.9/16"], "amazonProvidedIpv6CidrBlock": true,
    });
    let vpc = ready(&world, "Vpc/main", ranges);
    let spec = json!({
        "vpc": named("main"), "cidrBlock": "100.64.1.0/24", "availabilityZoneId": "use1-az2", "ipv6CidrBlockIndex": 1,
    });
    let id = ready(&world, "Subnet/pods", spec);
    assert_eq!(read_subnet(&world, &id).availability_zone_id(), Some("use1-az2"));

    let whole = read_vpc(&world, &vpc).ipv6_cidr_block_association_set()[0].ipv6_cidr_block.clone().unwrap();
    let share =
        |index| whole.parse::<ipnet::Ipv6Net>().unwrap().subnets(64).unwrap().nth(index).unwrap().to_string();
    let held = |id| {
        let blocks = read_subnet(&world, id).ipv6_cidr_block_association_set.unwrap_or_default();
        Vec::from_iter(blocks.into_iter().filter_map(|block| block.ipv6_cidr_block))
    };
    assert_eq!(held(&id), [share(1)]);
    edit(&world, "Subnet/pods", json!({"ipv6CidrBlockIndex": 255}));
    assert_eq!(held(&id), [share(255)]);
    let association = read_subnet(&world, &id).ipv6_cidr_block_association_set()[0].association_id.clone();
    block_on(world.ec2().disassociate_subnet_cidr_block().set_association_id(association).send()).unwrap();
    world.eventually("the range to return", || held(&id) == [share(255)]);
    edit(
        &world,
        "Subnet/pods",
        json!({"ipv6CidrBlockIndex": null, "ipv6CidrBlock": share(10).to_uppercase()}),
    );
    assert_eq!(held(&id), [share(10)]);
    edit(&world, "Subnet/pods", json!({"ipv6CidrBlock": ""}));
    assert_eq!(held(&id), [""; 0]);

    let native = ready(
        &world,
        "Subnet/v6",
        json!({"vpc": named("main"), "ipv6Native": true, "ipv6CidrBlockIndex": 2}),
    );
    assert_eq!((held(&native), read_subnet(&world, &native).cidr_block), (vec![share(2)], None));
}

#[test]
fn subnet_keeps_its_id_when_the_call_after_its_create_fails() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    world.fault(json!({"effect": "failBefore", "action": "ModifySubnetAttribute"}));
    let spec = json!({"vpc": named("main"), "cidrBlock": "10.0.0.0/24", "mapPublicIpOnLaunch": true, "enableDns64": false, "privateDnsHostnameTypeOnLaunch": "resource-name"});
    let id = ready(&world, "Subnet/public", spec);
    assert_eq!((world.faults_fired(), world.calls_to("CreateSubnet").len()), (1, 1));
    assert_eq!(read_subnet(&world, &id).map_public_ip_on_launch, Some(true));
}

#[test]
fn subnet_is_not_replaced_side_by_side_with_one_that_overlaps_it() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let old = subnet(&world, "main", 0);
    world.edit("Subnet/main", json!({"cidrBlock": "10.0.0.0/23", "replacePolicy": "CreateBeforeDelete"}));
    await_message(&world, "Subnet/main", &["10.0.0.0/23 overlaps 10.0.0.0/24"]);
    assert_eq!(world.created().last(), Some(&old));

    edit(&world, "Subnet/main", json!({"cidrBlock": "10.0.2.0/23"}));
    world.eventually("the old subnet to go", || world.resources_of("Subnet/main").len() == 1);
    assert_eq!(read_subnet(&world, &world.resource_of("Subnet/main").id).cidr_block(), Some("10.0.2.0/23"));
}

#[test]
fn vpc_that_cannot_be_deleted_names_what_is_in_it() {
    let world = World::new();
    let _controller = world.start();
    let (id, ec2) = (vpc(&world), world.ec2());
    let subnet = block_on(ec2.create_subnet().vpc_id(&id).cidr_block("10.0.0.0/24").send());
    let subnet = subnet.unwrap().subnet.unwrap().subnet_id.unwrap();
    let group =
        block_on(ec2.create_security_group().vpc_id(&id).group_name("theirs").description("theirs").send());
    let group = group.unwrap().group_id.unwrap();
    let gateway = block_on(ec2.create_internet_gateway().send()).unwrap().internet_gateway;
    let gateway = gateway.unwrap().internet_gateway_id.unwrap();
    block_on(ec2.attach_internet_gateway().internet_gateway_id(&gateway).vpc_id(&id).send()).unwrap();

    world.apply("InternetGateway/second", json!({"vpc": {"id": id}}));
    await_message(&world, "InternetGateway/second", &["already has", &gateway]);
    world.delete("InternetGateway/second");
    world.await_gone("InternetGateway/second");

    world.delete("Vpc/main");
    await_message(&world, "Vpc/main", &[&format!("still used by {gateway}, {group}, {subnet}")]);
    assert_eq!(world.inventory().len(), 4);
}

#[test]
fn fields_that_contradict_each_other_are_refused_by_name() {
    let world = World::new();
    let main = named("main");
    let route = |route| json!({"vpc": main, "routes": [route]});
    for (object, spec, complaint) in [
        ("Subnet/a", json!({"vpc": main}), "cidrBlock or ipv6Native"),
        ("Subnet/a", json!({"vpc": main, "cidrBlock": "10.0.0.0/24", "ipv6CidrBlock": "10.0.0.0/8"}), "IPv6"),
        ("Subnet/a", json!({"vpc": main, "cidrBlock": "10.0.0.0/24", "ipv6CidrBlockIndex": 256}), "255"),
        ("NatGateway/a", json!({"subnet": main}), "needs an elasticIp"),
        ("RouteTable/a", route(json!({"destinationCidrBlock": "0.0.0.0/0"})), "one of internetGateway"),
        ("RouteTable/a", route(json!({"natGateway": main})), "one of destinationCidrBlock"),
        ("VpcEndpoint/a", json!({"vpc": main, "serviceName": "s", "subnets": [main]}), "set vpcEndpointType"),
    ] {
        let refusal = world.try_apply(&manifest(object, spec)).unwrap_err();
        assert!(refusal.contains(complaint), "{refusal}");
    }
}
