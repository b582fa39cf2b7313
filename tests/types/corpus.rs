//! Reads that real AWS gave for resources that nobody had changed, so that any drift in them is false.
//!
//! `STAYPUT_TEST_CORPUS` names a file with one pair on each line; `docs/sandbox.md` has the format.
//! Without it, the few pairs in `pairs.jsonl` are used, which are made up after the same patterns.

use std::{
    collections::BTreeMap,
    thread,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::{Value, json};
use stayput::{
    api::{ConditionType, Reason, Status},
    kinds::generated::catalogue,
};

use crate::{
    harness::{World, manifest, repository_file},
    support::body,
};

const LEAST_READY: f64 = 0.98;
/// So many types share a controller.
const BATCH: usize = 70;

#[derive(Deserialize)]
struct Pair {
    r#type: String,
    declared: Value,
    read: Value,
    identifier: String,
}

#[test]
fn what_aws_really_reads_back_comes_to_rest() {
    let text = match std::env::var("STAYPUT_TEST_CORPUS") {
        Ok(path) => std::fs::read_to_string(path).unwrap(),
        Err(_) => repository_file("tests/types/pairs.jsonl"),
    };
    let mut by_kind: BTreeMap<String, Vec<Pair>> = BTreeMap::new();
    let kinds = BTreeMap::from_iter(catalogue::entries().map(|entry| (entry.type_name, entry.kind)));
    for pair in text.lines().map(|line| serde_json::from_str::<Pair>(line).unwrap()) {
        if let Some(kind) = kinds.get(pair.r#type.as_str()) {
            by_kind.entry(kind.clone()).or_default().push(pair);
        }
    }
    let total: usize = by_kind.values().map(Vec::len).sum();
    let by_kind = Vec::from_iter(by_kind);
    // Two halves at once, since a batch spends much of its time waiting for refreshes.
    let stalls: Vec<String> = thread::scope(|scope| {
        let halves = <[_; 2]>::from(by_kind.split_at(by_kind.len() / 2));
        let running = halves.map(|half| scope.spawn(|| Vec::from_iter(half.chunks(BATCH).flat_map(run))));
        running.into_iter().flat_map(|half| half.join().unwrap()).collect()
    });
    let report = format!("{} of {total} pairs came to Ready\n{}", total - stalls.len(), stalls.join("\n"));
    assert!(total > 0 && (total - stalls.len()) as f64 >= LEAST_READY * total as f64, "{report}");
    println!("{report}");
}

/// Returns the stalls.
fn run(batch: &[(String, Vec<Pair>)]) -> Vec<String> {
    let kinds = Vec::from_iter(batch.iter().map(|(kind, _)| kind.as_str()));
    let world = World::with(&kinds);
    let (mut objects, mut stalls) = (Vec::new(), Vec::new());
    for (kind, pairs) in batch {
        for (number, pair) in (1..).zip(pairs) {
            // Two pairs of a type may have one identifier, so each gets a region.
            let (object, region) = (format!("{kind}/pair-{number}"), format!("us-test-{number}"));
            let spec = record(&world, kind, pair, &region);
            match world.try_apply(&manifest(&object, spec)) {
                Ok(()) => objects.push(object),
                Err(refusal) => stalls.push(format!("{object}: {refusal}")),
            }
        }
    }
    let launch =
        world.controller_for(&kinds).flag("--aws-rate-percent", "2000").flag("--refresh-interval", "5s");
    let _controller = launch.flag("--consistency-window", "16s").flag("--concurrency", "2").start();

    let (started, mut open) = (Instant::now(), objects.clone());
    while !open.is_empty() {
        assert!(started.elapsed() < Duration::from_mins(4), "these never came to rest: {open:?}");
        thread::sleep(Duration::from_secs(2));
        open.retain(|object| !has_settled(&world.status(object)));
    }
    let bound = objects.iter().filter(|object| world.status(object).id.is_some()).count();
    world.assert_at_rest(bound);
    assert_eq!(world.made(), bound);
    assert_eq!(
        Vec::from_iter(world.calls_to("DeleteResource").iter().map(body)),
        [Value::Null; 0],
        "replaced"
    );
    for object in objects {
        let status = world.status(&object);
        assert_eq!(status.drift, [], "{object} shows false drift");
        stalls.extend(
            status
                .condition(ConditionType::Stalled)
                .map(|it| format!("{object}: {}: {}", it.reason, it.message)),
        );
    }
    stalls
}

fn has_settled(status: &Status) -> bool {
    status.is_ready() || status.condition(ConditionType::Stalled).is_some_and(|it| !it.is(Reason::Retrying))
}

/// Has the next create answered with the pair's read, and returns the spec that declares it.
fn record(world: &World, kind: &str, pair: &Pair, region: &str) -> Value {
    let kind = catalogue::find(kind).unwrap().load().unwrap();
    let (mut properties, mut tags) = (pair.declared.clone(), BTreeMap::new());
    if let Some(property) = &kind.descriptor.tags {
        tags = property.read(&properties);
        properties.as_object_mut().unwrap().remove(&property.property);
    }
    let recording =
        json!({"type": pair.r#type, "region": region, "read": pair.read, "identifier": pair.identifier});
    world.cloud("POST", "recordings", recording);
    json!({"properties": properties, "tags": tags, "region": region, "replacePolicy": "DeleteBeforeCreate", "deletionPolicy": "Delete"})
}
