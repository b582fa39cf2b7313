//! Small specs, and checks that many tests share.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::harness::World;

pub const WEB: &str = "examples/web.yaml";
/// For tests that keep a write waiting: its deadline is half the consistency window.
pub const LONG_WINDOW: &str = "2m";

pub fn vpc() -> Value {
    json!({"cidrBlock": "10.0.0.0/16"})
}

pub fn subnet() -> Value {
    json!({"vpc": {"name": "main"}, "cidrBlock": "10.0.1.0/24"})
}

pub fn template() -> Value {
    json!({"image": {"id": "ami-0a000000000000001"}, "instanceType": "t3.micro"})
}

pub fn instance() -> Value {
    with(template(), json!({"subnet": {"name": "main"}}))
}

pub fn bucket() -> Value {
    json!({"deletionPolicy": "Delete"})
}

pub fn with(mut spec: Value, more: Value) -> Value {
    spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    spec
}

/// `Vpc/main` and `Subnet/main`.
pub fn apply_network(world: &World) {
    world.apply("Vpc/main", vpc());
    world.apply("Subnet/main", subnet());
}

/// AWS holds each object's resource, and nothing else.
#[track_caller]
pub fn assert_one_resource_each(world: &World) {
    let objects = world.names();
    for object in &objects {
        assert_eq!(world.status(object).id, Some(world.resource_of(object).id), "{object}");
    }
    assert_eq!(world.inventory().len(), objects.len(), "{:#?}", world.inventory());
}

#[track_caller]
pub fn assert_no_token_sent_with_two_requests(world: &World) {
    let mut requests = BTreeMap::new();
    for call in world.aws_writes_since(0) {
        if let Some(token) = &call.client_token {
            let first = requests.entry(token.clone()).or_insert_with(|| call.request_hash.clone());
            assert_eq!(*first, call.request_hash, "{call}");
        }
    }
    assert!(!requests.is_empty());
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}

#[track_caller]
pub fn await_tag(world: &World, object: &str, key: &str, value: Option<&str>) {
    world.eventually(
        &format!("{object}'s tag {key} to be {value:?}"),
        || matches!(&world.resources_of(object)[..], [found] if found.tag(key) == value),
    );
}

/// Waits until the object is Ready with another resource than `old`, and returns its ID.
#[track_caller]
pub fn await_replaced(world: &World, object: &str, old: &str) -> String {
    let status = world.await_status(object, "to get a new resource", |status| {
        status.is_ready() && status.id.as_deref() != Some(old)
    });
    status.id.unwrap()
}

/// A fault that goes on refusing an action, as a policy would.
pub fn denial(action: &str) -> Value {
    json!({"effect": "failBefore", "action": action, "count": null, "status": 403, "code": "AccessDenied"})
}
