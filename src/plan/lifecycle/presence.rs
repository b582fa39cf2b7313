//! Whether a bound resource is still there.

use std::ops::ControlFlow::{Break, Continue};

use crate::{
    api::{Reason, Status},
    plan::{
        context::Context,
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
        None if read.misses < 2 => Break(Step::Read(Lookup::Resource(cx.scope.clone(), id.clone())).into()),
        None => Continue(None),
    }
}
