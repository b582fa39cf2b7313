//! Undoing a change of several steps that AWS refuses half way, and not repeating it.
//!
//! The old values go into `status.rollbacks` with the intent, so a crash does not lose them. A refusal
//! that comes before anything was taken away costs nothing: its record is dropped, and it is retried.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::{Value, json};

use super::{
    diff::{
        APPLYING, Cause, Change, Diff, REMOVING,
        fields::{Fields, hash},
    },
    input::memory::Answer,
    lifecycle::dismantle::{DELETE, delete_group},
    model::{
        failure::{Failure, FailureClass},
        resource::{Life, ResourceMeta},
    },
    outcome::{
        step::{Event, Requeue, Step},
        verdict::{Reason, shorten, some_of},
    },
    planner::{Flow, Planner},
};
use crate::api::{Operation, Refused, Rollback};

const MAX_MESSAGE: usize = 1536;

impl Planner<'_> {
    /// Takes in the failures of the pending write. Returns whether they have started a rollback that
    /// can go ahead at once.
    pub fn record_refusals(&mut self) -> bool {
        let memory = self.input.memory;
        let Some(pending) = self.status.pending_operation.clone() else { return false };
        let Some(Answer::Failed(answer)) = memory.answer_to(&pending.token) else { return false };
        let mut has_started = false;
        if let Some(id) = pending.id.filter(|_| pending.r#type == Operation::Delete) {
            has_started = self.record_failure(&delete_group(&id), answer);
        }
        for (group, failure) in memory.failed_groups(&pending.token) {
            has_started |= self.record_failure(group, failure);
        }
        has_started && !self.input.observations.read_failed
    }

    /// Returns whether it starts a rollback.
    fn record_failure(&mut self, group: &str, failure: &Failure) -> bool {
        let is_lasting = self.stall_reason(failure).is_some();
        let Some(record) = self.status.rollbacks.get_mut(group).filter(|it| it.refusal.is_none()) else {
            return false;
        };
        record.disrupted |= failure.disrupted;
        if record.disrupted && is_lasting {
            let message = shorten(&failure.to_string(), MAX_MESSAGE);
            let denied = failure.class == FailureClass::Denied;
            record.refusal =
                Some(Refused { denied, message: message.clone(), at: self.input.now.wall, undone: false });
            if !record.before.is_empty() {
                let note = format!("undoing the change of {}", some_of(record.before.keys()));
                self.events.push(Event::warning("RollingBack", note));
            }
            self.progress(Reason::Retrying, message);
            return true;
        }
        if !record.disrupted && failure.is_refusal() {
            self.status.rollbacks.remove(group);
        }
        false
    }

    /// Stores the way back from the changes that are about to be sent.
    pub fn prepare_rollbacks(&mut self, due: &[Change], actual: &Fields) {
        // What was added by hand, or gave access, is put back only if its swap would otherwise leave nothing.
        let is_forward = |change: &&Change| {
            let is_swap = change.handling.rollback_group == Some(&change.path);
            let is_kept = change.desired.is_some() && (is_swap || !change.narrows);
            !change.undoes && !change.imposed && (change.cause == Cause::Edit || is_kept)
        };
        let mut groups: Vec<&str> = due.iter().filter_map(|change| change.handling.rollback_group).collect();
        groups.sort_unstable();
        groups.dedup();
        for group in groups {
            let changes: Vec<&Change> = in_group(due, group).filter(is_forward).collect();
            let has_much_to_lose = changes.iter().any(|change| change.actual.is_some());
            let request_hash = self.wish(group);
            let resume = self.status.resume.clone();
            let Some(record) = self.open_record(group, request_hash, has_much_to_lose) else { continue };
            let lacks_gain = changes.iter().any(|change| change.desired.is_some());
            record.disrupted |= lacks_gain && has_lost_something(record, actual, &changes);
            for change in changes {
                if !resume.contains_key(&change.path) {
                    record.paths.insert(change.path.clone());
                }
                if !change.secret && !change.handling.irreversible {
                    record
                        .before
                        .entry(change.path.clone())
                        .or_insert_with(|| json!(change.actual).to_string());
                }
                record
                    .before
                    .extend(change.interrupts.and_then(|path| resume.get_key_value(path)).map(owned));
            }
        }
    }

    /// The record of an attempt that has not been refused. A new one is made only if `is_needed`.
    pub fn open_record(
        &mut self,
        group: &str,
        request_hash: String,
        is_needed: bool,
    ) -> Option<&mut Rollback> {
        let refresh = self.open_refresh().map(|request| request.id.clone());
        if is_needed {
            self.status.rollbacks.entry(group.to_owned()).or_default();
        }
        let record = self.status.rollbacks.get_mut(group).filter(|record| record.refusal.is_none())?;
        record.request_hash = request_hash;
        record.refresh = refresh.or(record.refresh.take());
        Some(record)
    }

    /// A hash of what the spec asks of a group.
    fn wish(&self, group: &str) -> String {
        let Ok(desired) = self.input.desired else { return String::new() };
        let fields = desired.fields.values.iter();
        let fields = fields.filter(|(_, field)| field.handling.rollback_group == Some(group));
        let values: Vec<Value> = fields.map(|(path, field)| json!([path, field.value])).collect();
        hash(&json!([values, desired.fields.lists]))
    }

    /// Brings the records of edits and corrections up to date with a read.
    pub fn review_rollbacks(&mut self, found: &ResourceMeta, changes: &[Change], actual: &Fields) {
        let deleted = self.status.previous_id().map(|id| delete_group(id));
        let groups = self.status.rollbacks.keys().filter(|&group| Some(group) != deleted.as_ref());
        for group in groups.cloned().collect::<Vec<_>>() {
            let Some(record) = self.status.rollbacks.get_mut(&group) else { continue };
            // What an Account has come to impose is never taken back.
            for (path, _) in
                self.input.desired.iter().flat_map(|it| &it.fields.values).filter(|(_, it)| it.imposed)
            {
                record.paths.remove(path);
                record.before.remove(path);
            }
            let is_part = |path: &String| record.paths.contains(path) || record.before.contains_key(path);
            let open = Vec::from_iter(in_group(changes, &group).filter(|it| !it.kept && is_part(&it.path)));
            if open.is_empty() && found.life != Life::Starting {
                self.status.rollbacks.remove(&group);
                continue;
            }
            self.review_record(&group, self.wish(&group), actual);
            let is_disrupted = self.status.rollbacks.get(&group).is_some_and(|record| record.disrupted);
            if let (Some((path, why)), [only]) = (&found.setback, &open[..])
                && only.path == *path
                && is_disrupted
            {
                self.record_failure(&group, &Failure::new(FailureClass::Rejected, why));
            }
        }
    }

    /// Lifts a refusal when the spec moves or a person asks, and ends a rollback that reads have confirmed.
    pub fn review_record(&mut self, group: &str, request_hash: String, actual: &Fields) {
        let request = self.open_refresh().map(|request| &request.id);
        let Some(record) = self.status.rollbacks.get_mut(group) else { return };
        let is_back = differences(record, actual).next().is_none();
        let is_asked = record.refusal.is_some() && request.is_some() && request != record.refresh.as_ref();
        if record.request_hash != request_hash || is_asked {
            let was_undone = record.refusal.take().is_some_and(|refusal| refusal.undone);
            record.request_hash = request_hash;
            if is_back || was_undone || !record.disrupted {
                self.status.rollbacks.remove(group);
            }
        } else if let Some(refusal) = record.refusal.as_mut().filter(|refusal| !refusal.undone) {
            // Within the window, a read that shows nothing missing may be from before the write.
            if is_back && !self.input.now.is_within(self.input.options.window, Some(refusal.at)) {
                refusal.undone = true;
                record.before.retain(|path, _| {
                    let is_edited = self.status.applied.get(path).is_some_and(|mark| mark == APPLYING);
                    is_edited && is_access(actual, path) && !group.starts_with(DELETE)
                });
            }
        }
    }

    /// An edit stays an edit until all of its steps are through. Otherwise what a rollback puts back
    /// would be taken for drift.
    pub fn keep_unfinished_edits(&self, diff: &mut Diff) {
        let paths = self.status.rollbacks.values().flat_map(|record| &record.paths);
        let marks = paths.filter_map(|path| self.status.applied.get_key_value(path));
        let marks = marks.filter(|(path, mark)| {
            [APPLYING, REMOVING].contains(&mark.as_str()) && !diff.released.contains(path)
        });
        diff.applied.extend(marks.map(owned));
    }

    /// Whether this change is part of one that was refused.
    pub fn was_refused(&self, change: &Change) -> bool {
        let record = change.handling.rollback_group.and_then(|group| self.status.rollbacks.get(group));
        !change.undoes
            && record.is_some_and(|record| record.refusal.is_some() && record.paths.contains(&change.path))
    }

    /// Drift in what a refused edit has left in force, such as the old trust policy.
    pub fn drift_behind_refusals(&self, changes: &[Change]) -> Vec<Change> {
        let drift = |change: &Change| {
            let record = self.status.rollbacks.get(change.handling.rollback_group?)?;
            record.refusal.as_ref().filter(|refusal| refusal.undone)?;
            let desired = serde_json::from_str(record.before.get(&change.path)?).ok();
            let (cause, undoes, narrows) = (Cause::Drift, true, true);
            (desired != change.actual).then(|| Change { desired, cause, undoes, narrows, ..change.clone() })
        };
        changes.iter().filter_map(drift).collect()
    }

    /// Whether something has been taken away, and neither the change nor its rollback is through.
    pub fn is_disrupted(&self) -> bool {
        self.status.rollbacks.values().any(|record| record.disrupted && record.refusal.is_none())
    }

    /// The changes that put back what refused edits and corrections took away.
    pub fn undo_refused(&mut self, id: &str, actual: &Fields) -> Vec<Change> {
        let refused = self
            .status
            .rollbacks
            .iter()
            .filter(|(_, record)| record.refusal.as_ref().is_some_and(|it| !it.undone));
        let groups: Vec<String> =
            refused.map(|(group, _)| group.clone()).filter(|group| !group.starts_with(DELETE)).collect();
        groups.iter().flat_map(|group| self.undo(group, id, actual)).collect()
    }

    pub fn undo(&mut self, group: &str, id: &str, actual: &Fields) -> Vec<Change> {
        let Some(record) = self.status.rollbacks.get(group) else { return Vec::new() };
        let put_back = |(path, before): (&String, Option<Value>)| Change {
            desired: before,
            undoes: true,
            ..Change::new(path, None, actual.values.get(path), Cause::Edit)
        };
        let changes: Vec<Change> = differences(record, actual).map(put_back).collect();
        if self.is_read_only() || changes.iter().all(|change| self.input.memory.is_lagging(id, &change.path))
        {
            return Vec::new();
        }
        changes
    }

    /// Stalls while a refusal stands against one of these changes, or AWS has taken one of them back.
    pub fn report_refusals(&mut self, found: &ResourceMeta, changes: &[Change]) -> Flow {
        if let Some((_, why)) =
            found.setback.as_ref().filter(|(path, _)| changes.iter().any(|it| it.path == *path))
        {
            return Break(self.stall(Reason::AwsRejected, why.clone()));
        }
        let mut refused = changes.iter().filter(|change| self.was_refused(change));
        match refused.find_map(|change| change.handling.rollback_group) {
            Some(group) => self.report_refusal(group),
            None => Continue(()),
        }
    }

    pub fn report_refusal(&mut self, group: &str) -> Flow {
        let Some(record) = self.status.rollbacks.get(group) else { return Continue(()) };
        let Some(Refused { denied, message, undone, .. }) = &record.refusal else { return Continue(()) };
        let requeue = if *undone || record.before.is_empty() { Requeue::Idle } else { Requeue::Poll };
        let reason = if *denied { Reason::AccessDenied } else { Reason::AwsRejected };
        let message =
            format!("{message}; this is not tried again until the spec changes or stayput refresh asks");
        self.stall(reason, message);
        Break(Step::Wait(requeue))
    }
}

fn in_group<'c>(changes: &'c [Change], group: &str) -> impl Iterator<Item = &'c Change> {
    changes.iter().filter(move |change| change.handling.rollback_group == Some(group))
}

fn owned((path, value): (&String, &String)) -> (String, String) {
    (path.clone(), value.clone())
}

/// The paths that are not as they were, each with its old value.
pub fn differences<'r>(
    record: &'r Rollback,
    actual: &Fields,
) -> impl Iterator<Item = (&'r String, Option<Value>)> {
    let before =
        record.before.iter().map(|(path, text)| (path, serde_json::from_str(text).unwrap_or_default()));
    before.filter(|(path, before): &(&String, Option<Value>)| actual.value(path) != before.as_ref())
}

/// Whether an old value is gone without the wanted one having taken its place, or access is half changed.
fn has_lost_something(record: &Rollback, actual: &Fields, open: &[&Change]) -> bool {
    differences(record, actual).any(|(path, before)| {
        let is_open = open.iter().any(|change| change.path == *path);
        before.is_some() && (actual.value(path).is_none() || is_open || is_access(actual, path))
    })
}

fn is_access(fields: &Fields, path: &str) -> bool {
    fields.values.get(path).is_some_and(|field| field.grants || field.limits)
}
