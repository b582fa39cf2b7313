//! The one place that turns an outcome into conditions, and into the time of the next look.

use super::{Event, Failure, FailureClass, Step, Wake, planner::Planner};
use crate::api::{
    Condition,
    ConditionStatus::{self, False, True, Unknown},
    ConditionType::{self, Drifted, Ready, Reconciling, Stalled},
};

const MAX_MESSAGE: usize = 2048;

/// The `reason` of a condition. Users match on these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    Available,

    Creating,
    CreateUnresolved,
    Importing,
    NotVisibleYet,
    Starting,
    Updating,
    Recreating,
    Deleting,
    WaitingForReference,
    WaitingForDependants,
    Retrying,

    InvalidSpec,
    InvalidReference,
    AwsRejected,
    AccessDenied,
    AccountMismatch,
    NameTaken,
    AmbiguousOwner,
    OwnedElsewhere,
    ReplacementRequired,
    RestartRequired,
    ResourceMissing,

    InSync,
    DriftDetected,
    CorrectionFailed,
    RefreshFailed,
}

impl Reason {
    fn name(self) -> String {
        format!("{self:?}")
    }
}

impl Planner<'_> {
    pub(super) fn ready(&mut self) {
        self.judge(None, Reason::Available, "the resource is usable".to_owned());
    }

    pub(super) fn progress(&mut self, reason: Reason, message: String) {
        self.judge(Some(Reconciling), reason, message);
    }

    /// Progress that AWS has to make, so it is polled for.
    pub(super) fn poll(&mut self, reason: Reason, message: String) -> Step {
        self.progress(reason, message);
        Step::Wait(Wake::Poll)
    }

    /// Progress for a write about to be sent. A retry leaves the last error in view.
    pub(super) fn announce(&mut self, reason: Reason, message: String) {
        if !self.shows_failure() {
            self.progress(reason, message);
        }
    }

    pub(super) fn shows_failure(&self) -> bool {
        let failures = [Reason::Retrying, Reason::AwsRejected, Reason::AccessDenied, Reason::NameTaken];
        let shown = self.status.condition(Ready).map(|ready| &ready.reason);
        self.status.observed_generation == self.facts.object.generation
            && failures.iter().any(|reason| Some(&reason.name()) == shown)
    }

    pub(super) fn stall(&mut self, reason: Reason, message: String) -> Step {
        if self.judge(Some(Stalled), reason, message.clone()) {
            self.events.push(Event::warning(&reason.name(), message));
        }
        // A bound resource is looked at by every refresh anyway.
        Step::Wait(if self.status.id.is_some() { Wake::Idle } else { Wake::Stalled })
    }

    pub(super) fn fail(&mut self, failure: &Failure) -> Step {
        let message = failure.to_string();
        let reason = match failure.class {
            FailureClass::Unknown | FailureClass::Busy | FailureClass::SpentToken => None,
            FailureClass::NotFound if self.involves_something_new() => None,
            FailureClass::NotFound | FailureClass::Rejected => Some(Reason::AwsRejected),
            FailureClass::Denied => Some(Reason::AccessDenied),
            FailureClass::RestartRequired => Some(Reason::RestartRequired),
            FailureClass::NameTaken => Some(Reason::NameTaken),
        };
        if let Some(reason) = reason {
            self.stall(reason, message);
            return Step::Wait(Wake::Stalled);
        }
        // A passing failure makes a usable resource no less so.
        if !self.is_still_ready() {
            if self.judge(Some(Reconciling), Reason::Retrying, message.clone()) {
                self.events.push(Event::warning(&Reason::Retrying.name(), message));
            }
        } else if self.status.drift.is_empty() {
            self.set_condition(Drifted, Unknown, Reason::RefreshFailed, message);
        } else {
            self.set_condition(Drifted, True, Reason::CorrectionFailed, message);
        }
        Step::Wait(Wake::Retry)
    }

    pub(super) fn is_still_ready(&self) -> bool {
        let object = self.facts.object;
        !object.deleting && self.status.observed_generation == object.generation && self.status.is_ready()
    }

    fn involves_something_new(&self) -> bool {
        let mut targets = self.facts.references.iter().filter_map(|reference| reference.target.as_ref());
        self.is_young()
            || targets.any(|target| self.facts.now.is_within(self.facts.settings.window, target.bound_at))
    }

    /// Sets `Ready`, and at most one of `Reconciling` and `Stalled`. Returns whether that is news.
    fn judge(&mut self, unready: Option<ConditionType>, reason: Reason, message: String) -> bool {
        self.status.observed_generation = self.facts.object.generation;
        self.status
            .conditions
            .retain(|old| matches!(old.r#type, Ready | Drifted) || Some(old.r#type) == unready);
        if let Some(unready) = unready {
            self.set_condition(unready, True, reason, message.clone());
        }
        self.set_condition(Ready, if unready.is_some() { False } else { True }, reason, message)
    }

    /// Returns whether anything changed. The same error under a new request ID is no change.
    pub(super) fn set_condition(
        &mut self,
        r#type: ConditionType,
        status: ConditionStatus,
        reason: Reason,
        message: String,
    ) -> bool {
        let message = shorten(&message, MAX_MESSAGE);
        let generation = self.facts.object.generation;
        let old = self.status.condition(r#type).filter(|old| old.status == status);
        if old.is_some_and(|old| {
            old.reason == reason.name()
                && old.observed_generation == generation
                && Failure::without_request_id(&old.message) == Failure::without_request_id(&message)
        }) {
            return false;
        }
        let last_transition_time = old.map_or(self.facts.now.wall, |old| old.last_transition_time);
        let conditions = &mut self.status.conditions;
        conditions.retain(|old| old.r#type != r#type);
        conditions.push(Condition {
            r#type,
            status,
            reason: reason.name(),
            message,
            observed_generation: generation,
            last_transition_time,
        });
        conditions.sort_by_key(|condition| condition.r#type);
        true
    }
}

/// Cuts the middle out of a long text: an error's request ID stands at its end.
pub fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let room = max_bytes.saturating_sub('…'.len_utf8());
    let head = text.floor_char_boundary(room - room / 4);
    let tail = text.ceil_char_boundary(text.len() - room / 4);
    format!("{}…{}", &text[..head], &text[tail..])
}

/// The first few of many items, for a message.
pub(super) fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 5;
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_keeps_both_ends_and_whole_characters() {
        let short = shorten(&format!("start {} (request ID 42)", "é".repeat(900)), 101);
        assert!(short.len() <= 101 && short.starts_with("start é") && short.ends_with("(request ID 42)"));
    }
}
