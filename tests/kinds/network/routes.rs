use aws_sdk_ec2::types::RouteTable;
use serde_json::json;

use super::*;

fn read(world: &World, id: &str) -> RouteTable {
    block_on(world.ec2().describe_route_tables().route_table_ids(id).send()).unwrap().route_tables()[0]
        .clone()
}

/// Each as `destination target`, in order.
pub(super) fn routes(world: &World, table: &str) -> Vec<String> {
    let routes = read(world, table).routes.unwrap().into_iter().map(|route| {
        let destination = route
            .destination_cidr_block
            .or(route.destination_ipv6_cidr_block)
            .or(route.destination_prefix_list_id);
        let target = (route.gateway_id.or(route.nat_gateway_id).or(route.instance_id))
            .or(route.egress_only_internet_gateway_id.or(route.transit_gateway_id));
        format!("{} {}", destination.unwrap(), target.unwrap())
    });
    let mut routes = Vec::from_iter(routes);
    routes.sort();
    routes
}

pub(super) fn subnets(world: &World, table: &str) -> Vec<String> {
    read(world, table).associations().iter().filter_map(|association| association.subnet_id.clone()).collect()
}

fn private_nat(world: &World) -> String {
    ready(world, "NatGateway/main", json!({"subnet": named("main"), "connectivityType": "private"}))
}

#[test]
fn routes_of_each_family_reach_their_targets_and_change_without_a_gap() {
    let world = World::new();
    let _controller = world.start();
    let (vpc, subnet, ec2) = (vpc(&world), subnet(&world, "main", 0), world.ec2());
    let (gateway, nat, instance) =
        (internet_gateway(&world), private_nat(&world), launch_by_hand(&world, &subnet, None));
    let egress = block_on(ec2.create_egress_only_internet_gateway().vpc_id(vpc).send()).unwrap();
    let egress = egress.egress_only_internet_gateway.unwrap().egress_only_internet_gateway_id.unwrap();
    let transit = block_on(ec2.create_transit_gateway().send()).unwrap().transit_gateway.unwrap();
    let transit = transit.transit_gateway_id.unwrap();
    let list =
        ec2.create_managed_prefix_list().prefix_list_name("offices").address_family("IPv4").max_entries(1);
    let list = block_on(list.send()).unwrap().prefix_list.unwrap().prefix_list_id.unwrap();

    let spec = json!({"vpc": named("main"), "routes": [
        {"destinationCidrBlock": "0.0.0.0/0", "internetGateway": named("main")},
        {"destinationCidrBlock": "172.16.0.9/12", "instance": {"id": instance}},
        {"destinationIpv6CidrBlock": "2001:DB8::/32", "egressOnlyInternetGatewayId": egress},
        {"destinationPrefixListId": list, "transitGatewayId": transit},
    ]});
    let id = ready(&world, "RouteTable/main", spec);
    let local = "10.0.0.0/16 local".to_owned();
    let expected = [
        format!("0.0.0.0/0 {gateway}"),
        local.clone(),
        format!("172.16.0.0/12 {instance}"),
        format!("2001:db8::/32 {egress}"),
        format!("{list} {transit}"),
    ];
    assert_eq!(routes(&world, &id), expected);

    let mark = world.mark();
    edit(
        &world,
        "RouteTable/main",
        json!({"routes": [{"destinationCidrBlock": "0.0.0.0/0", "natGateway": named("main")}]}),
    );
    assert_eq!(routes(&world, &id), [format!("0.0.0.0/0 {nat}"), local]);
    let writes = Vec::from_iter(world.aws_writes_since(mark).into_iter().map(|call| call.action));
    assert_eq!(writes[..4], ["ReplaceRoute", "DeleteRoute", "DeleteRoute", "DeleteRoute"]);
}

#[test]
fn managed_blackhole_is_reported_and_mended_once_its_target_is_back() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    subnet(&world, "main", 0);
    let old = private_nat(&world);
    edit(&world, "NatGateway/main", json!({"ifMissing": "Stall"}));
    let spec = json!({"vpc": named("main"), "routes": [{"destinationCidrBlock": "0.0.0.0/0", "natGateway": named("main")}]});
    let id = ready(&world, "RouteTable/main", spec.clone());

    block_on(world.ec2().delete_nat_gateway().nat_gateway_id(&old).send()).unwrap();
    await_message(&world, "RouteTable/main", &["0.0.0.0/0 is a blackhole", &old]);
    edit(&world, "RouteTable/main", json!({"routes": null}));
    world.edit("RouteTable/main", spec);
    edit(&world, "NatGateway/main", json!({"ifMissing": "Recreate"}));
    world.await_ready("RouteTable/main");
    assert_eq!(routes(&world, &id)[0], format!("0.0.0.0/0 {}", world.resource_of("NatGateway/main").id));
}

#[test]
fn route_waits_for_its_gateway_to_be_attached() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let gateway = ready(&world, "InternetGateway/main", json!({}));
    let route = json!({"destinationCidrBlock": "0.0.0.0/0", "internetGateway": named("main")});
    world.apply("RouteTable/main", json!({"vpc": named("main"), "routes": [route]}));
    world.await_reconciling("RouteTable/main", "Retrying");
    internet_gateway(&world);
    assert_eq!(routes(&world, &world.await_ready("RouteTable/main"))[0], format!("0.0.0.0/0 {gateway}"));

    world.edit("RouteTable/main", json!({"routes": [route, route]}));
    await_message(&world, "RouteTable/main", &["two routes to 0.0.0.0/0"]);
}

#[test]
fn subnet_is_taken_back_from_a_table_made_by_hand_but_never_from_a_managed_one() {
    let world = World::new();
    let _controller = world.start();
    let (vpc, subnet) = (vpc(&world), subnet(&world, "main", 0));
    let spec = json!({"vpc": named("main"), "subnets": [named("main")]});
    let first = ready(&world, "RouteTable/first", spec.clone());

    let theirs = block_on(world.ec2().create_route_table().vpc_id(vpc).send()).unwrap().route_table.unwrap();
    let association = read(&world, &first).associations()[0].route_table_association_id.clone();
    let call = world.ec2().replace_route_table_association().set_association_id(association);
    block_on(call.set_route_table_id(theirs.route_table_id).send()).unwrap();
    world.eventually("the subnet to come back", || subnets(&world, &first) == [subnet.as_str()]);

    world.apply("RouteTable/second", spec);
    await_message(&world, "RouteTable/second", &["is associated with", &first]);
    edit(&world, "RouteTable/first", json!({"subnets": []}));
    let second = world.await_ready("RouteTable/second");
    assert_eq!(subnets(&world, &second), [subnet.as_str()]);

    edit(&world, "RouteTable/second", json!({"subnets": null, "ignoreFields": ["subnets"]}));
    world.delete("RouteTable/second");
    await_message(&world, "RouteTable/second", &["still used by", &subnet]);
}
