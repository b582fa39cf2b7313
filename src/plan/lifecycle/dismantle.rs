//! A delete that has to take a resource apart first, and puts it back together if it does not go ahead.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::json;

use super::{handover, presence, send};
use crate::{
    api::Status,
    plan::{
        context::Context,
        diff::fields::{hash, top_level},
        intent,
        model::bound::Bound,
        outcome::decision::Flow,
        ownership::claim::{self, Claim},
        rollback::{record, undo},
    },
};

/// Stores what a delete is about to take away. After a refusal it puts that back, and stalls.
pub fn prepare(cx: &Context<'_>, status: &mut Status, bound: &Bound) -> Flow {
    let (input, dismantles) = (cx.input, cx.input.capabilities.dismantles);
    if dismantles.is_empty() {
        return Continue(());
    }
    let (group, actual) = (record::delete_group(&bound.id), &cx.all_attributes(&bound.id)?.fields);
    let request_hash = hash(&json!(input.object.generation));
    record::review(input, status, &group, request_hash.clone(), actual);
    if status.rollbacks.get(&group).is_some_and(|record| record.refusal.is_some()) {
        reassemble(cx, status, bound)?;
        return undo::require_not_refused(status, &group);
    }
    handover::await_takers(input, actual)?;
    let parts =
        Vec::from_iter(actual.values.iter().filter(|(path, _)| dismantles.contains(&top_level(path))));
    if let Some(record) = record::open(input, status, &group, request_hash, !parts.is_empty()) {
        let has_lost_parts = record::differences(record, actual).next().is_some();
        record.disrupted |= has_lost_parts;
        for (path, field) in parts {
            record.before.entry(path.clone()).or_insert_with(|| field.value.to_string());
        }
    }
    Continue(())
}

/// Puts back what a delete that is not going ahead has taken away.
pub fn reassemble(cx: &Context<'_>, status: &mut Status, bound: &Bound) -> Flow {
    let record = status.rollbacks.get(&record::delete_group(&bound.id));
    let Some(record) = record.filter(|record| !record.before.is_empty()) else { return Continue(()) };
    let Some(found) = presence::confirm(cx, status, bound)? else { return Continue(()) };
    let Claim::Ours(proof) = claim::judge(cx.input, status, bound, found) else { return Continue(()) };
    let changes = undo::changes(cx.input, record, &bound.id, &cx.all_attributes(&bound.id)?.fields);
    if changes.is_empty() {
        return Continue(());
    }
    intent::await_unanswered_delete(cx.input, status)?;
    Break(send::update(cx, status, proof, changes).into())
}
