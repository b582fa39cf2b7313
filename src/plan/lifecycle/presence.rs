//! Whether a bound resource is still there.

use std::{
    ops::ControlFlow::{Break, Continue},
    time::Duration,
};

use crate::{
    api::{Operation, Reason, Status},
    plan::{
        context::Context,
        input::Input,
        intent,
        model::{
            bound::Bound,
            resource::{Life, ResourceMeta},
        },
        outcome::{
            decision::{Decision, Flow},
            step::{Lookup, Requeue, Step},
        },
    },
};

/// The least time between the two reads that find nothing, so that one short fault cannot cover both.
const SECOND_READ_AFTER: Duration = Duration::from_secs(2);

/// The resource, or `None` once it is certainly gone: the window has passed, and two reads agree.
pub fn confirm<'a>(cx: &Context<'a>, status: &Status, bound: &Bound) -> Flow<Option<&'a ResourceMeta>> {
    let (input, id) = (cx.input, &bound.id);
    let read = cx.read(id)?;
    let may_be_too_new =
        input.within_window(bound.bound_at) && !intent::delete_was_accepted(input, status, id);
    match &read.meta {
        Some(found) if found.life == Life::Ending => {
            Break(Decision::poll(Reason::Deleting, format!("AWS is deleting {id}")))
        }
        Some(found) => Continue(found.is_alive().then_some(found)),
        None if may_be_too_new && input.is_still_ready(status) => Break(Step::Wait(Requeue::Poll).into()),
        None if may_be_too_new => {
            Break(Decision::poll(Reason::NotVisibleYet, format!("AWS does not show {id} yet")))
        }
        None if is_sudden(input, status, id) => Break(Step::Wait(Requeue::Poll).into()),
        None if read.misses < 2 => Break(Step::Read(Lookup::Resource(cx.scope.clone(), id.clone())).into()),
        None => Continue(None),
    }
}

/// Whether a resource that Stayput has not deleted has only just gone missing.
fn is_sudden(input: &Input<'_>, status: &Status, id: &str) -> bool {
    let pause = input.options.settle_time.unwrap_or_default().min(SECOND_READ_AFTER);
    let is_expected =
        status.pending(Operation::Delete).is_some_and(|delete| delete.id.as_deref() == Some(id));
    !is_expected && input.memory.missing_for(id, input.now.uptime) < pause
}
