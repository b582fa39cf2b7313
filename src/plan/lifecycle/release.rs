//! Letting a deleted object go without a write to AWS.

use std::ops::ControlFlow::{Break, Continue};

use crate::{
    api::{DeletionPolicy, EventReason, Management, Operation, Status},
    plan::{
        context::need,
        input::Input,
        intent,
        outcome::{
            decision::Flow,
            draft::Draft,
            step::{Lookup, Step},
        },
    },
};

/// Lets it go if nothing in AWS is its to see to.
pub fn if_free(input: &Input<'_>, draft: &mut Draft) -> Flow {
    let status = &draft.status;
    let is_free = status.unclaimed || input.management() == Management::Observe || !status.is_pinned();
    if !input.object.deleting || !is_free || status.pending(Operation::Create).is_some() {
        return Continue(());
    }
    intent::await_unanswered_delete(input, status)?;
    if let Some(id) = &status.id {
        draft.inform(EventReason::Retained, format!("{id} was only observed, and stays in AWS"));
    }
    let was_claimed = draft.status.holds_resource() && !draft.status.unclaimed;
    Break(if was_claimed { Step::RemoveFinalizerUntagged } else { Step::RemoveFinalizer }.into())
}

/// Lets it go under `Retain` although AWS cannot be reached, as that policy asks for nothing but a tag.
pub fn if_retained(input: &Input<'_>, draft: &mut Draft, why: &str) -> Flow {
    if !input.object.deleting || input.deletion_policy(draft.status.adopted) != DeletionPolicy::Retain {
        return Continue(());
    }
    intent::await_unanswered_delete(input, &draft.status)?;
    let note = format!("the resource stays in AWS, but could not be tagged as released: {why}");
    draft.warn(EventReason::Retained, note);
    Break(Step::RemoveFinalizerUntagged.into())
}

/// Asks whether the object is only going because its CRD is, which must not cost its resource.
pub fn check_definition(input: &Input<'_>, status: &Status) -> Flow {
    let all_adopted = status.adopted && status.previous.as_ref().is_none_or(|previous| previous.adopted);
    if input.object.deleting && input.deletion_policy(all_adopted) == DeletionPolicy::Delete {
        need(input.observations.kind_is_leaving, || Lookup::Definition)?;
    }
    Continue(())
}
