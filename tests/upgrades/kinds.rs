//! Objects of further kinds, and their resources, as an earlier version left them.

use serde_json::{Value, json};
use stayput::{
    api::{Key, Tags},
    kinds::Resolved,
    plan::default_name,
};

use super::{fill, stored};
use crate::harness::kind_named;
use crate::{
    conformance::hand::Hand,
    e2e::{hand, specs::with},
    harness::{World, block_on, manifest},
};

/// Puts the case into AWS and Kubernetes, and returns its resource's ID.
fn restore(world: &World, case: &Value) -> String {
    let object = case["object"].as_str().unwrap();
    let (kind, name) = object.split_once('/').unwrap();
    let kind = kind_named(kind).unwrap();
    let mut stored = manifest(object, case["spec"].clone());
    stored["metadata"]["finalizers"] = json!(["aws.stayput.dev/finalizer"]);
    world.try_apply(&stored).unwrap();

    let key = Key { kind: kind.name().clone(), namespace: world.namespace.clone(), name: name.to_owned() };
    let name = default_name(
        &world.cluster,
        &key,
        None,
        &kind.resolve(&case["spec"], &Resolved::default()).unwrap().1,
    );
    // Spelled out, since these are stored data too.
    let tags = Tags::from([
        ("stayput:cluster".to_owned(), world.cluster.clone()),
        ("stayput:owner".to_owned(), format!("{}/{}/{}", key.kind, key.namespace, key.name)),
        ("stayput:token".to_owned(), "first".to_owned()),
    ]);
    let id = case.get("made").map_or(name.clone(), |made| Hand::new(world, kind).create(made, &name, &tags));
    if let Some(status) = case.get("status") {
        let common =
            json!({"accountId": world.account, "region": "us-east-1", "boundAt": "2026-01-01T00:00:00Z"});
        let status = json!({"status": with(common, fill(status, "$ID", &id))});
        world.kubernetes("PATCH", &format!("{}/status", world.path(object)), &status).unwrap();
    }
    id
}

#[test]
fn stored_objects_keep_their_resources_and_tell_drift_from_edits() {
    let world = World::new();
    let vpc = hand::create_vpc(&world, &Tags::from([("made".to_owned(), "by hand".to_owned())]));
    let subnet = block_on(world.ec2().create_subnet().vpc_id(&vpc).cidr_block("10.0.0.0/24").send()).unwrap();
    let subnet = subnet.subnet.unwrap().subnet_id.unwrap();
    let cases = Vec::from_iter(
        stored("kinds").iter().map(|case| fill(&fill(case, "$VPC", &vpc), "$SUBNET", &subnet)),
    );
    let ids = Vec::from_iter(cases.iter().map(|case| restore(&world, case)));

    let _controller = world.start();
    let listed = |case: &Value, field: &str| case[field].as_array().cloned().unwrap_or_default();
    for (case, id) in cases.iter().zip(&ids) {
        let object = case["object"].as_str().unwrap();
        let status =
            world.await_status(object, &format!("to be Ready with the drift {}", case["drift"]), |status| {
                status.is_ready() && status.drift.iter().map(|it| json!(it.path)).eq(listed(case, "drift"))
            });
        assert_eq!(status.id.as_ref(), Some(id), "{object}");
    }
    world.assert_quiet();
    let mut writes = Vec::from_iter(world.aws_writes_since(0).into_iter().map(|call| call.action));
    writes.retain(|action| !action.contains("Tag"));
    writes.sort();
    let mut expected = Vec::from_iter(cases.iter().flat_map(|case| listed(case, "writes")));
    expected.sort_by_key(Value::to_string);
    assert_eq!(json!(writes), json!(expected));
}
