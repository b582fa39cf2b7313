//! Changes by hand are reported and undone.
//!
//! The subject is edited first and then moved back by hand, because only a resource that has been in
//! both states tells what their resolved values are.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use serde_json::{Value, json};
use stayput::{
    api::{Status, ownership},
    plan::fields::{TAGS, entry_path, split_entry, top_level},
};

use super::{
    hand::Reading,
    registry::Sweeps,
    stage::{Stage, on_each_stage},
};
use crate::harness::{documents, manifest};

/// The kinds and paths of edits that AWS cannot take back.
const ONE_WAY: &[(&str, &str)] = &[("Volume", "size")];
/// Status never holds user data, and a group that is given another template goes on to refresh its instances.
const NOT_ACCEPTED: [&str; 2] = ["userData", "launchTemplate"];
const FOREIGN_TAG: &str = "set-by-someone-else";

#[test]
fn every_kind_has_its_drift_reported_and_corrected() {
    on_each_stage(Sweeps::Frequent, |stage| {
        let original = stage.read_subject();
        stage.edit_subject();
        let wanted = stage.read_subject();
        let original = original.with_switches_of(&stage.subject_spec());
        let id = &wanted.listed.meta.id;

        let mut tagged = wanted.clone();
        tagged.fields.entry(TAGS, FOREIGN_TAG, "kept");
        stage.while_frozen(|| stage.hand.change(id, &[entry_path(TAGS, FOREIGN_TAG)], &tagged));

        let batches = edited_batches(stage, &original, &wanted);
        assert!(batches.contains_key(TAGS), "the edit should change a tag");
        for paths in batches.values() {
            assert_corrected(stage, paths, &original, &wanted);
        }

        let mut stripped = wanted.clone();
        let proof = [ownership::CLUSTER, ownership::OWNER, ownership::TOKEN, ownership::BINDING];
        let proof = proof.map(|key| entry_path(TAGS, key));
        stripped.fields.values.retain(|path, _| !proof.contains(path));
        assert_corrected(stage, &proof, &stripped, &wanted);

        let tags = stage.read_subject().listed.meta.tags;
        assert!(tags.contains_key(FOREIGN_TAG), "someone else's tag was removed");
    });
}

/// The edit is made by hand, so that accepting it has to lead from the first manifest to one like the second.
#[test]
fn every_kinds_hand_changes_are_accepted_into_its_manifest() {
    on_each_stage(Sweeps::Rare, |stage| {
        let (world, file) = (stage.world, stage.world.scratch("manifest.yaml"));
        let original = stage.read_subject();
        stage.edit_subject();
        let edited = stage.read_subject();
        let original = original.with_switches_of(&stage.subject_spec());
        world.edit(&stage.subject, json!({"management": "Report"}));
        let batches = edited_batches(stage, &original, &edited);
        // The process that has just written a bucket's settings would take their old values for read lag.
        stage.kill_controller();
        for mut paths in batches.into_values() {
            paths.retain(|path| !NOT_ACCEPTED.contains(&path.as_str()));
            stage.hand.change(&edited.listed.meta.id, &paths, &original);
        }
        stage.start_controller();
        assert_eq!(world.stayput(&format!("refresh {}", stage.subject)).err, "");
        assert_ne!(world.status(&stage.subject).drift, []);

        let manifest = manifest(&stage.subject, stage.subject_spec());
        fs::write(&file, format!("# Kept.\n{}", serde_saphyr::to_string(&manifest).unwrap())).unwrap();
        world.stayput(&format!("drift {} --accept -f {}", stage.subject, file.display())).shown(0);
        let (text, mark) = (fs::read_to_string(&file).unwrap(), world.mark());
        let mut accepted = documents(&text).remove(0);
        accepted["spec"]["management"] = json!("Enforce");
        world
            .kubernetes("PUT", &world.path(&stage.subject), &with_spec(world.get(&stage.subject), &accepted))
            .unwrap();
        let status = stage.await_settled();
        world.assert_no_aws_writes_since(mark);
        let mappings = accepted["spec"]["blockDeviceMappings"].as_array().into_iter().flatten();
        let devices = Vec::from_iter(mappings.map(|mapping| mapping["deviceName"].to_string()));
        assert_eq!(
            BTreeSet::from_iter(&devices).len(),
            devices.len(),
            "an entry only hides the old one: {text}"
        );
        assert!(text.starts_with("# Kept.\n") && status.last_drift.unwrap().accepted, "{text}");
    });
}

fn with_spec(mut object: Value, manifest: &Value) -> Value {
    object["spec"] = manifest["spec"].clone();
    object
}

pub(super) fn is_managed(status: &Status, path: &str) -> bool {
    let in_whole_list = split_entry(path).is_some_and(|(list, _)| status.applied.contains_key(list));
    in_whole_list || status.applied.contains_key(path)
}

/// The managed paths that the edit changed, grouped as `update` takes them.
pub(super) fn edited_batches(
    stage: &Stage,
    original: &Reading,
    edited: &Reading,
) -> BTreeMap<String, Vec<String>> {
    let status = stage.await_settled();
    let mut batches: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for path in original.differences(edited) {
        if is_managed(&status, &path) && !ONE_WAY.contains(&(&**stage.kind.name(), &path)) {
            let batch = if top_level(&path) == TAGS { TAGS } else { stage.kind.batch(&path) };
            batches.entry(batch.to_owned()).or_default().push(path);
        }
    }
    batches
}

fn assert_corrected(stage: &Stage, paths: &[String], drifted: &Reading, wanted: &Reading) {
    let (id, before) = (&wanted.listed.meta.id, stage.await_settled());
    stage.while_frozen(|| stage.hand.change(id, paths, drifted));
    stage.world.await_status(&stage.subject, &format!("to report and correct {paths:?}"), |status| {
        let last = status.last_drift.as_ref().filter(|_| status.last_drift != before.last_drift);
        last.is_some_and(|last| last.corrected_at.is_some())
    });
    let status = stage.await_settled();
    assert_eq!(status.client_token, before.client_token, "drift in {paths:?} replaced the resource");
    let reported = &status.last_drift.as_ref().unwrap().changes;
    let is_reported = reported.iter().any(|difference| paths.contains(&difference.path));
    assert!(is_reported, "drift in {paths:?} was reported as {reported:?}");

    let mut remaining = stage.hand.read(id).differences(wanted);
    remaining.retain(|path| is_managed(&status, path));
    assert!(remaining.is_empty(), "after drift in {paths:?}, these are still wrong: {remaining:?}");
}
