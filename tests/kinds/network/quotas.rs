//! Edits that do not fit a quota.

use super::{
    groups::{ingress, open_ports, read},
    routes::routes,
    *,
};

const GROUP: &str = "SecurityGroup/web";
const TABLE: &str = "RouteTable/public";

fn prefix_list(world: &World, weight: i32) -> String {
    let call = world.ec2().create_managed_prefix_list().prefix_list_name("edge").address_family("IPv4");
    block_on(call.max_entries(weight).send()).unwrap().prefix_list.unwrap().prefix_list_id.unwrap()
}

#[test]
fn rules_that_cannot_fit_close_no_port_and_hold_up_no_correction() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let (id, list) = (ready(&world, GROUP, ingress(&[80, 443])), prefix_list(&world, 55));
    let rules = [80, 443].map(|port| json!({"protocol": "tcp", "fromPort": port, "prefixListIds": [list]}));
    world.edit(GROUP, json!({"ingress": rules}));
    assert_contains(
        &world.await_stalled(GROUP, "AwsRejected").message,
        &["RulesPerSecurityGroupLimitExceeded"],
    );
    world.await_sweeps(2);
    assert_eq!(world.calls_to("RevokeSecurityGroupIngress").len(), 0);

    crate::e2e::hand::open_port(&world, &id, 22);
    world.eventually("port 22 to close", || !open_ports(&world, &id).contains(&22));
    let by_range =
        read(&world, &id).ip_permissions.unwrap().into_iter().filter(|rule| !rule.ip_ranges().is_empty());
    assert_eq!(by_range.count(), 2);
}

#[test]
fn a_rule_that_made_room_in_vain_is_put_back_even_while_reads_lag() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let id = ready(&world, GROUP, ingress(&[80]));
    world.configure(json!({"rulesPerGroup": 1, "readLagSeconds": 1.5}));
    world.await_sweeps(2);
    let refusal = json!({"effect": "failBefore", "contains": "FromPort=443", "status": 400, "code": "InvalidParameterValue"});
    world.fault(crate::e2e::specs::with(refusal, json!({"skip": 1, "count": null})));
    world.edit(GROUP, ingress(&[443]));
    assert_contains(&world.await_event(GROUP, "RollingBack").message, &["ingress[tcp 80 10.0.0.0/8]"]);
    world.await_status(GROUP, "to be back as it was", |status| {
        status.is_stalled()
            && status.rollbacks.values().all(|record| record.refusal.as_ref().is_some_and(|it| it.undone))
    });
    world.assert_quiet();
    assert!(world.status(GROUP).drift.is_empty());
    assert_eq!((open_ports(&world, &id), world.calls_to("RevokeSecurityGroupIngress").len()), (vec![80], 1));
}

#[test]
fn a_route_that_cannot_fit_removes_no_other() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let gateway = internet_gateway(&world);
    let to = |field: &str, destination: &str| json!({"vpc": named("main"), "routes": [{field: destination, "internetGateway": named("main")}]});
    let id = ready(&world, TABLE, to("destinationCidrBlock", "0.0.0.0/0"));
    world.configure(json!({"routesPerTable": 50}));
    world.edit(TABLE, to("destinationPrefixListId", &prefix_list(&world, 55)));
    assert_contains(&world.await_stalled(TABLE, "AwsRejected").message, &["RouteLimitExceeded"]);
    assert!(routes(&world, &id).contains(&format!("0.0.0.0/0 {gateway}")));
    assert_eq!(world.calls_to("DeleteRoute").len(), 0);
}
