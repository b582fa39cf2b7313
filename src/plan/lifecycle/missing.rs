//! A bound resource that is no longer there.

use std::ops::ControlFlow::{Break, Continue};

use crate::{
    api::{IfMissing, Reason, Stage, Status},
    plan::{
        context::Context,
        drift::{hold, report},
        input::Input,
        intent,
        model::{bound::Bound, resource::ResourceMeta},
        outcome::{
            decision::{Decision, Flow},
            draft::Draft,
            step::{Requeue, Step},
        },
    },
};

pub fn handle(cx: &Context<'_>, draft: &mut Draft, bound: &Bound) -> Flow<Decision> {
    let (input, id) = (cx.input, &bound.id);
    intent::await_unanswered_delete(input, &draft.status)?;
    // One that never became usable has lost nothing, so `ifMissing` does not come into it.
    if let Some(ResourceMeta { unusable: Some(why), .. }) = &cx.read(id)?.meta
        && draft.status.setting_up
        && !input.is_read_only()
    {
        unbind(input, &mut draft.status);
        return Break(Decision::stall(
            Reason::AwsRejected,
            format!("{id} failed after it was created: {why}"),
        ));
    }

    draft.status.hold = None;
    report::show(input, draft, vec![report::missing_resource(id)]);
    let loss = format!("{id} was deleted outside Stayput");
    if let Some(remedy) = why_not_recreate(cx, &draft.status) {
        return Break(Decision::stall(Reason::ResourceMissing, format!("{loss}; {remedy}")));
    }
    if input.capabilities.id_reusable && input.memory.update_may_yet_land() {
        let message = format!("{id} is gone; waiting until an unanswered update cannot hit a new one");
        return Break(Decision::poll(Reason::Recreating, message));
    }
    let message = if input.capabilities.holds_data {
        format!("{loss}, and its data is gone; creating another, empty one")
    } else {
        format!("{loss}; creating another")
    };
    draft.warn(Reason::ResourceMissing, message.clone());
    unbind(input, &mut draft.status);
    // One that fails as it starts would otherwise be launched again and again without pause.
    let requeue = if input.within_window(bound.bound_at) { Requeue::Stalled } else { Requeue::Poll };
    Continue(Decision::wait(Reason::Recreating, message).then(Step::Wait(requeue)))
}

fn why_not_recreate(cx: &Context<'_>, status: &Status) -> Option<&'static str> {
    let kind = cx.input.capabilities;
    let default = if status.adopted { IfMissing::Stall } else { kind.if_missing };
    match cx.common.if_missing.unwrap_or(default) {
        _ if !hold::corrects_drift(cx.input, status) => Some("only management: Enforce makes a new one"),
        _ if cx.input.is_read_only() => Some("the controller runs with --read-only"),
        IfMissing::Stall if kind.holds_data => {
            Some("set ifMissing: Recreate to get a new one, without its data")
        }
        IfMissing::Stall => Some("set ifMissing: Recreate to get a new one"),
        IfMissing::Recreate => None,
    }
}

fn unbind(input: &Input<'_>, status: &mut Status) {
    let gone = status.unbind();
    intent::finish(status);
    status.former_name = if input.capabilities.shares_names { gone.id } else { None };
    status.unclaimed = false;
    // What was to be replaced has to serve again until there is a successor.
    if status.stage() == Some(Stage::Superseded) {
        status.set_stage(Stage::InUse);
    }
}
