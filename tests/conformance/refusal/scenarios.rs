//! The four things that a controller does to a resource that exists.

use serde_json::json;

use super::{
    driver::{Scenario, refuse_each_kind, refuse_every_write},
    examples::{harden, replace},
    oracle::{assert_between, assert_nothing_lost_early, assert_same},
};
use crate::conformance::{
    drift::{edited_batches, is_managed},
    hand::Reading,
    stage::Stage,
};

/// An address that was moved by hand is never taken back.
const NOT_CORRECTED: (&str, &str) = ("ElasticIp", "instance");

fn apply_edit(stage: &mut Stage) {
    stage.world.try_apply(&stage.example.edited_subject()).unwrap();
}

fn is_settled(stage: &Stage) -> bool {
    stage.settled().is_some()
}

/// The subject as its first spec and as its edit leave it. It ends on the first.
fn read_both_states(stage: &mut Stage) -> (Reading, Reading) {
    apply_edit(stage);
    let edited = stage.read_subject();
    stage.create_subject();
    (stage.read_subject(), edited)
}

/// Applies the first spec, and asserts that the same resource is as it was.
fn assert_reverts(stage: &Stage, first: &Reading) {
    stage.create_subject();
    let (now, status) = (stage.read_subject(), stage.await_settled());
    assert_eq!(now.listed.meta.id, first.listed.meta.id);
    assert_same(&now, first, |path| is_managed(&status, path));
}

#[test]
fn every_kind_survives_the_refusal_of_each_write_of_an_edit() {
    refuse_each_kind("edits", harden, |stage| {
        let (first, edited) = read_both_states(stage);
        let check = |stage: &Stage| {
            let now = stage.hand.read(&first.listed.meta.id);
            assert_between(stage, &now, &first, &edited);
            assert_nothing_lost_early(&now, &first, &edited);
            assert!(stage.world.status(&stage.subject).drift.is_empty(), "an edit is taken for drift");
        };
        let revert = |stage: &Stage| assert_reverts(stage, &first);
        refuse_every_write(
            stage,
            &Scenario { act: &apply_edit, is_over: &is_settled, check: &check, revert: &revert },
        )
    });
}

#[test]
fn every_kind_survives_the_refusal_of_each_write_of_a_correction() {
    refuse_each_kind("corrections", harden, |stage| {
        let (first, edited) = read_both_states(stage);
        let id = &first.listed.meta.id;
        let mut batches = edited_batches(stage, &edited, &first);
        batches.retain(|batch, _| (&**stage.kind.name(), batch.as_str()) != NOT_CORRECTED);
        // With this path, an instance that is stopped for a change by hand is started again.
        batches.entry("state".to_owned()).and_modify(|paths| paths.push("state".to_owned()));
        let act = |stage: &mut Stage| {
            // A new controller has no count of earlier corrections, which would make it give way.
            stage.kill_controller();
            batches.values().for_each(|paths| stage.hand.change(id, paths, &edited));
            stage.forget_verdict();
            stage.start_controller();
        };
        let check = |stage: &Stage| assert_between(stage, &stage.hand.read(id), &edited, &first);
        // There is no spec to revert, so AWS relents.
        let revert = |stage: &Stage| {
            stage.world.clear_faults();
            stage.world.configure(json!({"unstartableTypes": []}));
            stage.world.ask_to_refresh(&stage.subject);
            assert_reverts(stage, &first);
        };
        refuse_every_write(
            stage,
            &Scenario { act: &act, is_over: &is_settled, check: &check, revert: &revert },
        )
    });
}

#[test]
fn every_kind_survives_the_refusal_of_each_write_of_a_replacement() {
    refuse_each_kind("replacements", replace, |stage| {
        let first = stage.read_subject();
        let check = |stage: &Stage| assert_same(&stage.hand.read(&first.listed.meta.id), &first, |_| true);
        let revert = |stage: &Stage| assert_reverts(stage, &first);
        refuse_every_write(
            stage,
            &Scenario { act: &apply_edit, is_over: &is_settled, check: &check, revert: &revert },
        )
    });
}

#[test]
fn every_kind_survives_the_refusal_of_each_write_of_a_delete() {
    refuse_each_kind("deletes", harden, |stage| {
        let first = stage.read_subject();
        let scenario = Scenario {
            act: &|stage| stage.world.delete(&stage.subject),
            is_over: &|stage| stage.world.try_get(&stage.subject).is_none(),
            check: &|stage| assert_same(&stage.hand.read(&first.listed.meta.id), &first, |_| true),
            // Kubernetes cannot take a delete back, so the object lets go, and a new one binds the resource.
            revert: &|stage| {
                stage.world.edit(&stage.subject, json!({"deletionPolicy": "Retain"}));
                stage.world.await_gone(&stage.subject);
                assert_reverts(stage, &first);
            },
        };
        refuse_every_write(stage, &scenario)
    });
}
