//! Putting back what a refused change took away, and stalling until a person acts.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::Value;

use super::record;
use crate::{
    api::{Reason, Refused, Rollback, Status},
    plan::{
        diff::{Cause, Change, fields::Fields},
        input::Input,
        model::resource::ResourceMeta,
        outcome::{
            decision::{Decision, Flow},
            step::{Requeue, Step},
        },
    },
};

/// The changes that undo refused edits and corrections.
pub fn refused_updates(input: &Input<'_>, status: &Status, id: &str, actual: &Fields) -> Vec<Change> {
    let open = status.rollbacks.iter().filter(|(group, record)| {
        !group.starts_with(record::DELETE) && record.refusal.as_ref().is_some_and(|it| !it.undone)
    });
    open.flat_map(|(_, record)| changes(input, record, id, actual)).collect()
}

/// The changes that bring back a record's old values, unless they have all just been sent.
pub fn changes(input: &Input<'_>, record: &Rollback, id: &str, actual: &Fields) -> Vec<Change> {
    let put_back = |(path, before): (&String, Option<Value>)| Change {
        desired: before,
        undoes: true,
        ..Change::new(path, None, actual.values.get(path), Cause::Edit)
    };
    let changes: Vec<Change> = record::differences(record, actual).map(put_back).collect();
    if input.is_read_only() || changes.iter().all(|change| input.memory.lag.covers(id, &change.path)) {
        return Vec::new();
    }
    changes
}

/// Stalls while a refusal stands against one of these changes, or AWS has taken one of them back.
pub fn require_none_refused(status: &Status, found: &ResourceMeta, changes: &[Change]) -> Flow {
    if let Some((path, why)) = &found.setback
        && changes.iter().any(|change| change.path == *path)
    {
        return Break(Decision::stall(Reason::AwsRejected, why.clone()));
    }
    let mut refused = changes.iter().filter(|change| record::was_refused(status, change));
    match refused.find_map(|change| change.handling.rollback_group) {
        Some(group) => require_not_refused(status, group),
        None => Continue(()),
    }
}

pub fn require_not_refused(status: &Status, group: &str) -> Flow {
    let Some(record) = status.rollbacks.get(group) else { return Continue(()) };
    let Some(Refused { denied, message, undone, .. }) = &record.refusal else { return Continue(()) };
    let requeue = if *undone || record.before.is_empty() { Requeue::Idle } else { Requeue::Poll };
    let reason = if *denied { Reason::AccessDenied } else { Reason::AwsRejected };
    let message =
        format!("{message}; this is not tried again until the spec changes or stayput refresh asks");
    Break(Decision::stall(reason, message).then(Step::Wait(requeue)))
}
