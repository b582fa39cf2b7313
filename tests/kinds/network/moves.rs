//! A subnet or an address goes from one holder to the next in one call, or stays.

use super::{addresses::instance_with, routes::subnets, *};

const OLD: &str = "RouteTable/old";
const NEW: &str = "RouteTable/new";

#[test]
fn a_subnet_moves_between_tables_without_ever_following_the_main_one() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", "20s").start();
    vpc(&world);
    let moved = subnet(&world, "web", 0);
    let table = |subnets: Value| json!({"vpc": named("main"), "subnets": subnets});
    let (with_it, without) = (table(json!([named("web")])), table(json!([])));
    let (old, new) = (ready(&world, OLD, with_it.clone()), ready(&world, NEW, without.clone()));
    let mark = world.mark();

    // The table that lets go is edited first.
    world.edit(OLD, without.clone());
    await_message(&world, OLD, &["in case another object takes it over"]);
    world.edit(NEW, with_it.clone());
    world.await_all_ready();
    assert_eq!((subnets(&world, &old), subnets(&world, &new)), (vec![], vec![moved.clone()]));

    // The table that takes it is edited first, and lacks a route for a while.
    let route = json!({"destinationCidrBlock": "0.0.0.0/0", "internetGateway": named("main")});
    world.edit(OLD, json!({"subnets": [named("web")], "routes": [route]}));
    world.await_reconciling(OLD, "WaitingForReference");
    world.edit(NEW, without);
    await_message(&world, NEW, &["stays until RouteTable/old has taken it over"]);
    internet_gateway(&world);
    world.await_all_ready();
    assert_eq!(subnets(&world, &old), [moved.as_str()]);

    // The table that holds it is deleted.
    world.edit(NEW, with_it);
    await_message(&world, NEW, &["has to let go of it first"]);
    world.delete(OLD);
    world.await_gone(OLD);
    assert_eq!(subnets(&world, &new), [moved]);
    let writes = world.aws_writes_since(mark).into_iter().map(|call| call.action);
    let moves = Vec::from_iter(writes.filter(|action| action.to_lowercase().contains("associat")));
    assert_eq!(moves, ["ReplaceRouteTableAssociation"; 3]);
}

#[test]
fn an_address_stays_with_its_instance_if_the_next_cannot_have_it() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    internet_gateway(&world);
    subnet(&world, "main", 0);
    world.apply("Vpc/closed", json!({"cidrBlock": "10.1.0.0/16"}));
    world.apply("Subnet/closed", json!({"vpc": named("closed"), "cidrBlock": "10.1.0.0/24"}));
    let [serving, _] = ["main", "closed"].map(|name| {
        let spec = json!({"subnet": named(name), "image": {"id": IMAGE}, "instanceType": "t3.micro"});
        ready(&world, &format!("Instance/{name}"), spec)
    });
    let id = ready(&world, "ElasticIp/web", json!({"instance": named("main")}));
    world.edit("ElasticIp/web", json!({"instance": named("closed")}));
    assert_contains(&world.await_stalled("ElasticIp/web", "AwsRejected").message, &["Gateway.NotAttached"]);
    assert_eq!(instance_with(&world, &id), Some(serving));
}

#[test]
fn a_subnet_leaves_the_main_table_only_for_one_that_has_its_routes() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let moved = subnet(&world, "web", 0);
    let route = json!({"destinationCidrBlock": "0.0.0.0/0", "internetGateway": named("main")});
    world.fault(crate::e2e::specs::denial("CreateRoute"));
    world.apply(NEW, json!({"vpc": named("main"), "subnets": [named("web")], "routes": [route]}));
    world.await_reconciling(NEW, "WaitingForReference");
    internet_gateway(&world);
    world.await_stalled(NEW, "AccessDenied");
    assert_eq!(world.calls_to("AssociateRouteTable").len(), 0);
    world.clear_faults();
    assert_eq!(subnets(&world, &world.await_ready(NEW)), [moved]);
}

#[test]
fn a_table_that_is_adopted_takes_a_subnet_that_another_lets_go() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", "20s").start();
    let network = vpc(&world);
    let moved = subnet(&world, "web", 0);
    let table = json!({"vpc": named("main"), "subnets": [named("web")]});
    ready(&world, OLD, table.clone());
    let theirs = block_on(world.ec2().create_route_table().vpc_id(network).send()).unwrap();
    let theirs = theirs.route_table.unwrap().route_table_id.unwrap();
    world.apply(NEW, crate::e2e::specs::with(table, json!({"adopt": {"id": theirs}})));
    await_message(&world, NEW, &["has to let go of it first"]);
    edit(&world, OLD, json!({"subnets": []}));
    assert_eq!(subnets(&world, &theirs), [moved]);
}
