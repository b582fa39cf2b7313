//! Comparing a bound resource with its spec, and recording in status what that shows.

use crate::plan::diff::diff;
use std::ops::ControlFlow::Continue;

use super::{hold, report, unasked};
use crate::{
    api::{Applied, EventReason, Management, Status},
    plan::{
        context::Context,
        diff::{
            Cause, Change, Diff, applied_as, assume_applied,
            fields::{Fields, TAGS, split_entry, top_level},
            ignore::{is_ignored, remove_ignored},
        },
        input::Input,
        model::{
            bound::Bound,
            resource::{Life, ResourceMeta},
            text::some_of,
        },
        outcome::{decision::Flow, draft::Draft},
        ownership::tags,
        references::{self, Purpose},
        rollback::{record, resume},
    },
};

/// Returns what differs.
pub fn run(cx: &Context<'_>, draft: &mut Draft, bound: &Bound, found: &ResourceMeta) -> Flow<Vec<Change>> {
    let (input, ignored, status) = (cx.input, &cx.common.ignore_fields, &mut draft.status);
    let mut desired = cx.desired_fields()?;
    let read = cx.attributes(&found.id)?;
    let mut actual = read.clone();
    remove_ignored(ignored, status.setting_up, &mut desired, &mut actual.fields);
    assume_late_references(input, status, &desired);
    if !status.unclaimed {
        desired.add_tags(&tags::when_bound(input, bound));
    }
    resume::add_to_comparison(status, &read.fields, &mut desired, &mut actual.fields);

    let mut diff = diff(&desired, &actual, &status.applied);
    diff.changes.retain(|change| !input.memory.lag.is_flicker(&found.id, change));
    diff.changes.extend(unasked::entries(input, status, &desired, &actual.fields, &diff.changes));
    diff.changes.extend(record::drift_behind_refusals(status, &diff.changes));
    keep_what_is_unsettled(cx, status, &mut diff, &found.id);
    diff.released.retain(|path| !is_ignored(ignored, path));
    if !diff.released.is_empty() {
        let note = format!("no longer managed, and left as it is: {}", some_of(&diff.released));
        draft.inform(EventReason::FieldReleased, note);
    }
    if input.is_read_only() {
        show_edits_as_drift(input, &mut diff);
    }

    hold::note(input, draft, found);
    report::record(input, draft, &diff);
    record::review_all(input, draft, found, &diff.changes, &read.fields);
    record::keep_unfinished_edits(&draft.status, &mut diff);
    draft.status.applied = diff.applied;
    note_outputs(input, &mut draft.status, found, &diff.changes);
    // What is still starting may yet fail.
    if found.life != Life::Starting {
        resume::end(input, &mut draft.status, &diff.changes, &found.id);
    }
    Continue(diff.changes)
}

/// Counts a reference as applied that resolves only after an existing resource was bound. It is no edit.
fn assume_late_references(input: &Input<'_>, status: &mut Status, desired: &Fields) {
    let Some(generation) = status.assumed_generation else { return };
    for (path, value) in assume_applied(desired) {
        let is_fixed = desired.values.get(&path).is_some_and(|field| field.fixed);
        if generation == input.object.generation || is_fixed {
            status.applied.entry(path).or_insert(value);
        }
    }
    if references::obstacles(input, Purpose::Update).is_empty() {
        status.assumed_generation = None;
    }
}

/// Stores the outputs. While drift is being corrected, those that others follow keep their old values,
/// or a group would roll out a template version that is about to be taken back.
fn note_outputs(input: &Input<'_>, status: &mut Status, found: &ResourceMeta, changes: &[Change]) {
    let is_undone = |change: &Change| change.cause == Cause::Drift && top_level(&change.path) != TAGS;
    let before = std::mem::replace(&mut status.outputs, found.outputs.clone());
    if hold::corrects_drift(input, status) && changes.iter().any(is_undone) {
        let followed = before.into_iter().filter(|(name, _)| found.followed_outputs.contains(&name.as_str()));
        status.outputs.extend(followed);
    }
}

/// Keeps the record of paths that this read says nothing about: it may lag, or a Secret cannot be read.
fn keep_what_is_unsettled(cx: &Context<'_>, status: &Status, diff: &mut Diff, id: &str) {
    let (input, applied) = (cx.input, &status.applied);
    let lagging = input.memory.lag.paths(id).map(str::to_owned);
    let mut unsettled: Vec<String> = lagging.filter(|path| !diff.released.contains(path)).collect();
    if !input.missing_secrets.is_empty() {
        unsettled.append(&mut diff.released);
    }
    // A map entry that left the spec soon after a write may yet turn up, and is then ours to remove.
    if input.memory.calm_for(input.now.uptime) < input.options.window {
        let is_in_map = |path: &str| split_entry(path).is_some_and(|(map, _)| !applied.contains_key(map));
        let unseen = applied.iter().filter(|&(path, last)| {
            *last != Applied::Removing
                && is_in_map(path)
                && !diff.applied.contains_key(path)
                && !is_ignored(&cx.common.ignore_fields, path)
        });
        unsettled.extend(unseen.map(|(path, _)| path.clone()));
    }
    for path in unsettled {
        if let Some(last) = applied.get(&path) {
            diff.applied.insert(path, last.clone());
        }
    }
}

/// Turns edits into drift. Under `Observe` they also count as applied, so that a later `Report` does not
/// take them up. Edits that only `--read-only` holds back are still owed.
fn show_edits_as_drift(input: &Input<'_>, diff: &mut Diff) {
    for change in &mut diff.changes {
        change.cause = Cause::Drift;
        if input.management() == Management::Observe {
            match &change.desired {
                Some(desired) => diff.applied.insert(change.path.clone(), applied_as(desired)),
                None => diff.applied.remove(&change.path),
            };
        }
    }
}
