use aws_sdk_ec2::types::SecurityGroup;
use serde_json::json;

use super::*;

const GROUP: &str = "SecurityGroup/web";

pub(super) fn read(world: &World, id: &str) -> SecurityGroup {
    block_on(world.ec2().describe_security_groups().group_ids(id).send()).unwrap().security_groups()[0]
        .clone()
}

pub(super) fn ingress(ports: &[i32]) -> Value {
    let rules =
        ports.iter().map(|port| json!({"protocol": "tcp", "fromPort": port, "cidrBlocks": ["10.0.0.0/8"]}));
    json!({"vpc": named("main"), "ingress": Vec::from_iter(rules)})
}

pub(super) fn open_ports(world: &World, id: &str) -> Vec<i32> {
    let mut ports = Vec::from_iter(read(world, id).ip_permissions().iter().filter_map(|rule| rule.from_port));
    ports.sort_unstable();
    ports
}

/// The writes that AWS accepted, each as its action and first port.
fn changes_since(world: &World, mark: u64) -> Vec<String> {
    let accepted = world.aws_writes_since(mark).into_iter().filter(|call| call.succeeded());
    let rules = accepted.filter_map(|call| {
        assert!(!call.params.contains_key("IpPermissions.2.FromPort"), "{call} touches a second rule");
        Some(format!("{} {}", call.action, call.params.get("IpPermissions.1.FromPort")?))
    });
    rules.collect()
}

#[test]
fn changed_rule_is_added_before_the_old_one_goes_even_when_throttled() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let id = ready(&world, GROUP, ingress(&[22, 80]));
    let (mark, action) = (world.mark(), "AuthorizeSecurityGroupIngress");
    world.fault(json!({"effect": "failBefore", "action": action, "status": 503, "code": "RequestLimitExceeded", "count": 2}));
    edit(&world, GROUP, ingress(&[22, 443]));
    assert_eq!(
        changes_since(&world, mark),
        ["AuthorizeSecurityGroupIngress 443", "RevokeSecurityGroupIngress 80"]
    );
    assert_eq!((world.faults_fired(), open_ports(&world, &id)), (2, vec![22, 443]));
}

#[test]
fn at_the_quota_only_as_much_is_revoked_first_as_makes_room() {
    let world = World::new();
    world.configure(json!({"rulesPerGroup": 3}));
    let _controller = world.start();
    vpc(&world);
    let id = ready(&world, GROUP, ingress(&[22, 80, 81]));
    let mark = world.mark();
    edit(&world, GROUP, ingress(&[22, 443]));
    let expected = [
        "RevokeSecurityGroupIngress 80",
        "AuthorizeSecurityGroupIngress 443",
        "RevokeSecurityGroupIngress 81",
    ];
    assert_eq!(changes_since(&world, mark), expected);
    assert_eq!(open_ports(&world, &id), [22, 443]);
}

#[test]
fn rules_that_aws_respells_are_written_once_and_egress_goes_only_when_told() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let spec = json!({"vpc": named("main"), "ingress": [
        {"protocol": 6, "fromPort": 443, "cidrBlocks": ["100.68.0.18/18"], "description": "offices"},
        {"protocol": "tcp", "fromPort": 443, "prefixListIds": ["pl-0123"]},
        {"protocol": -1, "fromPort": 0, "toPort": 65535, "securityGroups": [named("web")]},
    ]});
    let id = ready(&world, GROUP, spec);
    world.assert_quiet();
    assert_eq!(world.calls_to("AuthorizeSecurityGroupIngress").len(), 1);
    let group = read(&world, &id);
    let list = group.ip_permissions().iter().flat_map(|rule| rule.prefix_list_ids()).next().unwrap();
    assert_eq!(list.prefix_list_id(), Some("pl-0123"));
    let range = group.ip_permissions().iter().flat_map(|rule| rule.ip_ranges()).next().unwrap();
    assert_eq!((range.cidr_ip(), range.description()), (Some("100.68.0.0/18"), Some("offices")));
    assert_eq!(group.ip_permissions_egress().len(), 1);

    edit(&world, GROUP, json!({"egress": []}));
    assert_eq!(read(&world, &id).ip_permissions_egress(), []);
}

#[test]
fn group_and_subnet_that_cannot_be_deleted_name_their_users() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let (subnet, id) = (subnet(&world, "main", 0), ready(&world, GROUP, ingress(&[])));
    let rule = json!({"protocol": "all", "securityGroups": [{"id": id}]});
    let peer = ready(&world, "SecurityGroup/peer", json!({"vpc": named("main"), "ingress": [rule]}));
    let instance = launch_by_hand(&world, &subnet, Some(&id));
    world.delete(GROUP);
    world.delete("Subnet/main");
    await_message(&world, GROUP, &[&format!("a rule of {peer}"), "eni-", &instance]);
    await_message(&world, "Subnet/main", &["eni-", &instance]);
}

#[test]
fn an_object_whose_name_aws_reserves_gets_a_name_that_it_takes() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let id = ready(&world, "SecurityGroup/sg-web", ingress(&[]));
    assert!(read(&world, &id).group_name.unwrap().starts_with("stayput-sg-web-"));
}

#[test]
fn an_old_rule_with_host_bits_is_revoked_as_aws_spells_it() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let id = ready(&world, GROUP, json!({"vpc": named("main")}));
    world.configure(json!({"plainMoto": true}));
    let call = world
        .ec2()
        .authorize_security_group_ingress()
        .group_id(&id)
        .ip_protocol("tcp")
        .from_port(22)
        .to_port(22);
    block_on(call.cidr_ip("192.168.0.1/31").send()).unwrap();
    world.configure(json!({"plainMoto": false}));
    edit(&world, GROUP, ingress(&[443]));
    assert_eq!(open_ports(&world, &id), [443]);
}

#[test]
fn a_rule_stays_until_the_group_that_is_to_take_its_place_exists() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let id = ready(&world, GROUP, ingress(&[5432]));
    let rule = json!({"protocol": "tcp", "fromPort": 5432, "securityGroups": [named("app")]});
    world.edit(GROUP, json!({"ingress": [rule]}));
    world.await_reconciling(GROUP, "WaitingForReference");
    crate::e2e::hand::open_port(&world, &id, 22);
    world.await_event(GROUP, "DriftCorrected");
    assert_eq!(open_ports(&world, &id), [5432]);

    ready(&world, "SecurityGroup/app", json!({"vpc": named("main")}));
    world.await_ready(GROUP);
    assert!(read(&world, &id).ip_permissions().iter().all(|rule| rule.ip_ranges().is_empty()));
}

#[test]
fn under_report_an_edit_is_over_though_other_drift_stands() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let id = ready(&world, GROUP, crate::e2e::specs::with(ingress(&[80]), json!({"management": "Report"})));
    crate::e2e::hand::open_port(&world, &id, 22);
    world.await_event(GROUP, "DriftDetected");
    edit(&world, GROUP, ingress(&[443]));
    assert_eq!((open_ports(&world, &id), world.status(GROUP).rollbacks.len()), (vec![22, 443], 0));
}

#[test]
fn a_replacement_keeps_rules_for_other_groups_and_for_itself() {
    let world = World::new();
    let _controller = world.start();
    vpc(&world);
    let balancer = ready(&world, "SecurityGroup/balancer", json!({"vpc": named("main")}));
    let rule =
        json!({"protocol": "tcp", "fromPort": 443, "securityGroups": [named("balancer"), named("web")]});
    let spec = json!({"vpc": named("main"), "ingress": [rule], "replacePolicy": "CreateBeforeDelete"});
    let old = ready(&world, GROUP, spec);
    edit(&world, GROUP, json!({"ingress": null, "ignoreFields": ["ingress"]}));
    edit(&world, GROUP, json!({"name": "next"}));

    let new = world.resource_of(GROUP).id;
    let rules = read(&world, &new).ip_permissions.unwrap();
    let peers = rules.iter().flat_map(|rule| rule.user_id_group_pairs()).filter_map(|it| it.group_id());
    assert_ne!(new, old);
    assert_eq!(std::collections::BTreeSet::from_iter(peers), [&*balancer, &*new].into());
}
