//! What keeps a bound resource from being Ready.

use std::ops::ControlFlow::{Break, Continue};

use super::{carry_over, work::Work};
use crate::{
    api::{Management, Reason, Status},
    plan::{
        context::Context,
        diff::{Cause, Change},
        drift::report,
        model::{resource::Life, text::some_of},
        outcome::decision::{Decision, Flow},
        references::{self, Purpose},
        rollback::undo,
    },
};

/// Continues only if the resource has all that the spec asks for, and is usable.
/// The first time that it has all, its setup is over.
pub fn assess(cx: &Context<'_>, status: &mut Status, work: &Work<'_>) -> Flow {
    references::require_same_scope(cx, status)?;
    references::await_dependencies(cx.input, status)?;
    require_fixed_fields(cx, work)?;
    if work.found.life == Life::Starting {
        return Break(Decision::poll(Reason::Starting, format!("AWS is starting {}", work.found.id)));
    }
    undo::require_none_refused(status, work.found, &work.changes)?;
    let is_open = |it: &&Change| it.cause == Cause::Edit && !work.withheld.contains_key(&it.path);
    let edits: Vec<&String> = work.changes.iter().filter(is_open).map(|edit| &edit.path).collect();
    if !edits.is_empty() {
        return Break(Decision::poll(Reason::Updating, format!("applying {}", some_of(edits))));
    }
    references::await_targets(cx, status, Purpose::Update)?;
    if !work.withheld.is_empty() {
        return Break(Decision::poll(Reason::Updating, some_of(work.withheld.values())));
    }
    status.setting_up = false;
    carry_over::end(cx, status);
    match &work.found.unusable {
        Some(why) => Break(Decision::poll(Reason::Starting, why.clone())),
        None => Continue(()),
    }
}

/// Stalls on a difference that AWS cannot change in place, unless a replacement is about to see to it.
fn require_fixed_fields(cx: &Context<'_>, work: &Work<'_>) -> Flow {
    let may_write = !cx.input.is_read_only();
    let stall = |differences: &[String], remedy: &str| {
        let message = format!("AWS cannot change {} in place; {remedy}", some_of(differences));
        Break(Decision::stall(Reason::ReplacementRequired, message))
    };
    if !work.unchangeable.is_empty() {
        if may_write && cx.common.allows_replacement() {
            return Break(Decision::poll(Reason::Replacing, "about to replace the resource".to_owned()));
        }
        return stall(&work.unchangeable, "undo the edit, or set replacePolicy");
    }
    let mismatched: Vec<String> =
        work.changes.iter().filter(|it| it.fixed).map(report::describe_edit).collect();
    if may_write && cx.input.management() == Management::Enforce && !mismatched.is_empty() {
        return stall(&mismatched, "make the spec match the resource");
    }
    Continue(())
}
