//! Answering `stayput refresh`.

use super::{input::Input, model::text::shorten, outcome::step::Requeue};
use crate::api::{ConditionType, LastRequest, Status};

const MAX_PROBLEM: usize = 1024;

/// Answers once the reconcile has come to rest, so that status shows what the request led to.
pub fn answer_at_rest(input: &Input<'_>, status: &mut Status, requeue: Requeue) {
    let Some(request) = input.object.open_refresh() else { return };
    let is_lagging = status.ids().any(|id| !input.memory.lag.is_over(id));
    // A fix may take several steps, such as a stop and a start.
    let is_fixing =
        request.fix && !status.drift.is_empty() && matches!(requeue, Requeue::Poll | Requeue::Retry);
    if is_lagging || is_fixing || input.object.unreadable_status.is_some() {
        return;
    }
    let import = request.settle.as_ref().and_then(|settle| settle.import.as_ref());
    let problem = match (&input.observations.failure, import, &status.id) {
        (Some(failure), ..) => Some(failure.to_string()),
        // AWS was never reached, and `Ready` says why.
        _ if input.observations.account.is_none() => {
            Some(status.condition(ConditionType::Ready).map(|it| it.message.clone()).unwrap_or_default())
        }
        (None, Some(asked), Some(bound)) if asked != bound => {
            Some(format!("{asked} was not imported, as the object has been bound to {bound}"))
        }
        (None, Some(asked), None) => Some(format!("{asked} was not imported, as that create is over")),
        _ => None,
    };
    answer(input, status, problem);
}

pub fn answer(input: &Input<'_>, status: &mut Status, problem: Option<String>) {
    if let Some(request) = input.object.open_refresh() {
        let problem = problem.map(|problem| shorten(&problem, MAX_PROBLEM));
        status.last_request = Some(LastRequest { id: request.id.clone(), problem });
    }
}
