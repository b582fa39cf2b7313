//! An object that is being deleted.

use std::ops::ControlFlow::{Break, Continue};

use super::{dispose, duplicates, release, retire};
use crate::{
    api::{DeletionPolicy, Reason, Status},
    plan::{
        context::Context,
        input::Input,
        model::{bound::Bound, text::some_of},
        order,
        outcome::{
            decision::{Decision, Flow},
            draft::Draft,
            step::Step,
        },
    },
};

pub fn finalize(cx: &Context<'_>, draft: &mut Draft, bound: Option<&Bound>) -> Flow<Decision> {
    if cx.input.options.read_only {
        let why = "the controller runs with --read-only";
        release::if_retained(cx.input, draft, why)?;
        return Break(Decision::stall(Reason::ReadOnly, why.to_owned()));
    }
    duplicates::review(cx, draft)?;
    await_dependants(cx.input, &draft.status)?;
    retire::previous(cx, draft)?;
    if let Some(bound) = bound {
        let farewell = dispose::resource(cx, &mut draft.status, bound)?;
        draft.events.push(farewell);
    }
    Continue(Step::RemoveFinalizer.into())
}

fn await_dependants(input: &Input<'_>, status: &Status) -> Flow {
    let blockers = order::blockers(input, status);
    let deletes = status.holds_resource() && input.deletion_policy(status.adopted) == DeletionPolicy::Delete;
    if blockers.is_empty() || !deletes {
        return Continue(());
    }
    let hint = order::deletion_hint(input, status);
    let message = format!("still used by {}; delete that first{hint}", some_of(blockers));
    Break(Decision::wait(Reason::WaitingForDependants, message))
}
