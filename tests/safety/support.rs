//! Specs and checks that these tests share.

use std::collections::BTreeMap;

use aws_sdk_iam::types::Role;
pub use serde_json::{Value, json};
pub use stayput::api::{ConditionType::Drifted, Stage, ownership::*};

pub use crate::{
    e2e::{hand, specs::*},
    harness::{Call, World, block_on},
};

pub const VPC: &str = "Vpc/main";
pub const SUBNET: &str = "Subnet/main";
pub const GROUP: &str = "SecurityGroup/web";
pub const ROLE: &str = "IamRole/web";

pub const HTTPS: &str = "tcp 443 10.0.0.0/8";
pub const SSH: &str = "tcp 22 0.0.0.0/0";
pub const SSH_PATH: &str = "ingress[tcp 22 0.0.0.0/0]";

pub fn port(number: u16) -> Value {
    json!({"protocol": "tcp", "fromPort": number, "cidrBlocks": ["10.0.0.0/8"]})
}

pub fn port_for(group: &str) -> Value {
    json!({"protocol": "tcp", "fromPort": 80, "securityGroups": [{"name": group}]})
}

/// In `Vpc/main`, and open to [`HTTPS`].
pub fn group() -> Value {
    json!({"vpc": {"name": "main"}, "ingress": [port(443)]})
}

pub fn role() -> Value {
    let statement =
        json!({"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"});
    json!({"assumeRolePolicyDocument": {"Version": "2012-10-17", "Statement": [statement]}})
}

pub fn reading(resource: Value) -> Value {
    let statement = json!({"Effect": "Allow", "Action": "ec2:Describe*", "Resource": resource});
    json!({"Version": "2012-10-17", "Statement": [statement]})
}

pub fn adopting(id: &str, spec: Value) -> Value {
    with(spec, json!({"adopt": {"id": id}}))
}

/// Applies the object, and returns its ID once it is Ready.
#[track_caller]
pub fn ready(world: &World, object: &str, spec: Value) -> String {
    world.apply(object, spec);
    world.await_ready(object)
}

#[track_caller]
pub fn remove(world: &World, object: &str) {
    world.delete(object);
    world.await_gone(object);
}

pub fn vpc_by_hand(world: &World) -> String {
    hand::create_vpc(world, &BTreeMap::new())
}

pub fn group_by_hand(world: &World, vpc: &str) -> String {
    let call = world.ec2().create_security_group().vpc_id(vpc).group_name("legacy").description("legacy");
    block_on(call.send()).unwrap().group_id.unwrap()
}

pub fn iam(world: &World) -> aws_sdk_iam::Client {
    aws_sdk_iam::Client::new(&world.aws_config())
}

pub fn role_by_hand(world: &World, name: &str) {
    let trust = role()["assumeRolePolicyDocument"].to_string();
    block_on(iam(world).create_role().role_name(name).assume_role_policy_document(trust).send()).unwrap();
}

pub fn role_in_aws(world: &World, name: &str) -> Role {
    block_on(iam(world).get_role().role_name(name).send()).unwrap().role.unwrap()
}

#[track_caller]
pub fn tag_of(world: &World, id: &str, key: &str) -> Option<String> {
    hand::find(world, id).unwrap_or_else(|| panic!("AWS does not have {id}")).tags.remove(key)
}

pub fn ingress(world: &World, group: &str) -> Vec<String> {
    hand::rules(world, group).ingress
}

#[track_caller]
pub fn await_ingress(world: &World, group: &str, expected: &[&str]) {
    world.eventually(&format!("{group} to admit {expected:?}"), || ingress(world, group) == expected);
}

/// Waits until exactly these paths, in sorted order, show as drift.
#[track_caller]
pub fn await_drift(world: &World, object: &str, paths: &[&str]) {
    world.await_status(object, &format!("to drift in {paths:?}"), |status| {
        let mut shown = Vec::from_iter(status.drift.iter().map(|difference| difference.path.as_str()));
        shown.sort_unstable();
        shown == paths && status.condition(Drifted).is_some()
    });
}

#[track_caller]
pub fn await_message(world: &World, object: &str, parts: &[&str]) {
    world.await_status(object, &format!("to say {parts:?}"), |status| {
        status.conditions.iter().any(|condition| parts.iter().all(|part| condition.message.contains(part)))
    });
}

/// Gives the controller two more refreshes in which to go wrong.
#[track_caller]
pub fn assert_stays_unwritten(world: &World, mark: u64) {
    world.await_sweeps(2);
    world.assert_no_aws_writes_since(mark);
}

pub fn actions_since(world: &World, mark: u64) -> Vec<String> {
    world.aws_writes_since(mark).into_iter().map(|call| call.action).collect()
}

/// The first call of this action that mentions the text.
#[track_caller]
pub fn first_call(world: &World, action: &str, text: &str) -> Call {
    let found = world.calls_to(action).into_iter().find(|call| call.mentions(text));
    found.unwrap_or_else(|| panic!("no {action} mentions {text}"))
}

#[track_caller]
pub fn assert_in_order(calls: &[Call]) {
    for (earlier, later) in calls.iter().zip(&calls[1..]) {
        assert!(earlier.landed_seq.unwrap() < later.seq, "{later} did not wait for {earlier}");
    }
}
