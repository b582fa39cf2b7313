//! The network kinds, and what their tests share.

mod addresses;
mod endpoints;
mod groups;
mod routes;
mod vpcs;

use serde_json::{Value, json};
use stayput::api::ConditionType;

use crate::harness::{World, block_on};

const IMAGE: &str = "ami-0a000000000000002";

fn named(name: &str) -> Value {
    json!({"name": name})
}

/// Applies the object, and returns its ID once it is Ready.
#[track_caller]
fn ready(world: &World, object: &str, spec: Value) -> String {
    world.apply(object, spec);
    world.await_ready(object)
}

#[track_caller]
fn edit(world: &World, object: &str, spec: Value) {
    world.edit(object, spec);
    world.await_ready(object);
}

/// `Vpc/main`, which has 10.0.0.0/16.
fn vpc(world: &World) -> String {
    ready(world, "Vpc/main", json!({"cidrBlock": "10.0.0.0/16"}))
}

fn subnet(world: &World, name: &str, number: u8) -> String {
    let spec = json!({"vpc": named("main"), "cidrBlock": format!("10.0.{number}.0/24")});
    ready(world, &format!("Subnet/{name}"), spec)
}

fn internet_gateway(world: &World) -> String {
    ready(world, "InternetGateway/main", json!({"vpc": named("main")}))
}

fn launch_by_hand(world: &World, subnet: &str, group: Option<&str>) -> String {
    let call = world.ec2().run_instances().image_id(IMAGE).min_count(1).max_count(1).subnet_id(subnet);
    let call = call.set_security_group_ids(group.map(|group| vec![group.to_owned()]));
    block_on(call.instance_type("t3.micro".into()).send()).unwrap().instances()[0]
        .instance_id
        .clone()
        .unwrap()
}

/// Waits until one of the object's conditions says all of this.
#[track_caller]
fn await_message(world: &World, object: &str, parts: &[&str]) {
    world.await_status(object, &format!("to say {parts:?}"), |status| {
        let conditions =
            [ConditionType::Ready, ConditionType::Drifted].map(|r#type| status.condition(r#type));
        conditions.iter().flatten().any(|condition| parts.iter().all(|part| condition.message.contains(part)))
    });
}
