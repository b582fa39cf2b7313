//! What `stayput plan` and `stayput import` promise of every kind.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use stayput::{api::ownership, plan::diff::applied_as};

use super::{
    example::name_of,
    registry::Sweeps,
    stage::{Stage, on_each_stage},
};
use crate::harness::{Call, documents};

/// One stage serves both, since building it is what takes the time.
#[test]
fn every_kind_does_what_was_planned_and_is_imported_without_drift() {
    on_each_stage(Sweeps::Rare, |stage| {
        stage.world.await_published();
        does_what_was_planned(stage);
        is_imported_without_drift(stage);
    });
}

/// The subject's entry in the plan.
fn plan(stage: &Stage, manifest: &Value) -> Value {
    let plan = stage.world.plan(std::slice::from_ref(manifest), "-o json").json(0);
    let mut objects = plan["objects"].as_array().unwrap().iter();
    let entry = objects.find(|entry| entry["follows"] == false).unwrap();
    assert_eq!(entry["blocked"], Value::Null, "{plan:#}");
    entry.clone()
}

fn does_what_was_planned(stage: &Stage) {
    let (world, edited) = (stage.world, stage.example.edited_subject());
    stage.remove_subject();
    let create = plan(stage, &stage.example.subject);
    assert_eq!(create["action"], "create");
    stage.create_subject();
    assert_seen_in_aws(stage, &create);
    assert_eq!(plan(stage, &stage.example.subject)["action"], "nothing");

    let (update, mark) = (plan(stage, &edited), world.mark());
    assert_eq!(update["action"], "update");
    world.try_apply(&edited).unwrap();
    assert_seen_in_aws(stage, &update);
    let planned =
        BTreeSet::from_iter(changes(&update).map(|change| change["path"].as_str().unwrap().to_owned()));
    let restarts = changes(&update).any(|change| change["restarts"] == true);
    let mut made: BTreeSet<String> =
        world.calls_since(mark).iter().flat_map(|call| announced(stage, call)).collect();
    made.retain(|path| planned.contains(path) || !(restarts && path == "state"));
    assert_eq!(made, planned, "the controller's writes differ from the plan");
    assert_eq!(plan(stage, &edited)["action"], "nothing");
    world.assert_commands_wrote_nothing();
}

fn changes(entry: &Value) -> impl Iterator<Item = &Value> {
    entry["changes"].as_array().unwrap().iter()
}

/// The paths that a status write names ahead of an update.
fn announced(stage: &Stage, call: &Call) -> Vec<String> {
    let status = &call.body["status"];
    let is_subjects = call.subresource.is_some() && name_of(&call.body) == stage.subject;
    let applied = status["applied"]
        .as_object()
        .filter(|_| is_subjects && status["pendingOperation"]["type"] == "Update");
    let marked = applied.into_iter().flatten().filter(|(_, mark)| *mark == "applying" || *mark == "removing");
    marked.map(|(path, _)| path.clone()).filter(|path| !ownership::is_own_path(path)).collect()
}

/// A hash enters `applied` only once AWS has shown that value.
fn assert_seen_in_aws(stage: &Stage, entry: &Value) {
    let (applied, read) = (stage.await_settled().applied, stage.read_subject().fields);
    for change in changes(entry)
        .filter(|it| it["after"] != "(secret)" && !it.to_string().contains("(known after apply)"))
    {
        let (path, after) = (change["path"].as_str().unwrap(), &change["after"]);
        assert_eq!(applied.get(path), (!after.is_null()).then(|| applied_as(after)).as_ref(), "{change}");
        assert!(!after.is_null() || read.value(path).is_none(), "{change}");
    }
}

fn is_imported_without_drift(stage: &Stage) {
    let (world, id) = (stage.world, stage.await_settled().id);
    let set =
        |objects: &[String], spec: Value| objects.iter().for_each(|object| world.edit(object, spec.clone()));
    let originals = world.names();
    set(&originals, json!({"deletionPolicy": "Retain"}));
    world.delete_all();

    let imported = world.stayput(&format!(
        "import --tag {}={} --kind {}",
        ownership::CLUSTER,
        world.cluster,
        stage.example.kinds()
    ));
    imported.shown(0);
    let mark = world.mark();
    let objects = world.apply_yaml(&imported.out);
    assert_eq!(objects.len(), originals.len(), "{}", imported.err);
    assert!(documents(&imported.out).iter().any(|manifest| manifest["spec"]["adopt"]["id"] == json!(id)));
    let assert_no_drift = || {
        world.await_all_ready();
        objects.iter().for_each(|object| assert_eq!(world.status(object).last_drift, None, "{object}"));
    };
    assert_no_drift();
    world.assert_no_aws_writes_since(mark);

    set(&objects, json!({"management": "Enforce", "deletionPolicy": "Delete"}));
    assert_no_drift();
    let writes = world.aws_writes_since(mark);
    assert!(
        writes.len() >= objects.len() && writes.iter().all(|call| call.action.contains("Tag")),
        "{writes:#?}"
    );
    // One of the example's buckets has been collecting another's access logs.
    let buckets = Vec::from_iter(objects.into_iter().filter(|object| object.starts_with("Bucket/")));
    set(&buckets, json!({"forceDestroy": true}));
    world.delete_all();
}
