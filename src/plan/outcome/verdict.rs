//! The one place that turns an outcome into conditions, and into the time of the next look.

use super::{
    conditions::Conditions,
    step::{Event, Requeue, Step},
};
use crate::{
    api::{
        ConditionStatus::{True, Unknown},
        ConditionType::{self, Drifted, Ready, Reconciling, Stalled},
    },
    plan::{
        model::failure::{Failure, FailureClass},
        planner::Planner,
    },
};

/// The `reason` of a condition. Users match on these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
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
    WaitingForDependency,
    WaitingForAccount,
    Replacing,
    Suspended,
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
    DetachRequired,
    ReplacementConflict,
    ResourceMissing,
    AccountForbidden,
    AccountRequired,
    AdoptionRefused,
    DependencyCycle,
    NothingToObserve,
    OutputsConflict,
    ReadOnly,

    InSync,
    DriftDetected,
    Held,
    Contested,
    CorrectionFailed,
    RefreshFailed,
}

impl Reason {
    pub fn name(self) -> String {
        format!("{self:?}")
    }
}

impl Planner<'_> {
    pub fn ready(&mut self) {
        self.set_ready(None, Reason::Available, "the resource is usable".to_owned());
    }

    /// What was usable is taken to stay so; whether it drifts is no longer known.
    pub fn suspended(&mut self) -> Step {
        let message = "spec.suspend is set, so nothing is read, changed or deleted".to_owned();
        let is_usable = self.status.is_ready() && !self.input.object.deleting;
        self.set_ready((!is_usable).then_some(Reconciling), Reason::Suspended, message.clone());
        self.conditions().set(Drifted, Unknown, Reason::Suspended, &message);
        Step::Wait(Requeue::Idle)
    }

    pub fn progress(&mut self, reason: Reason, message: String) {
        self.set_ready(Some(Reconciling), reason, message);
    }

    /// Progress that AWS has to make, so it is polled for.
    pub fn poll(&mut self, reason: Reason, message: String) -> Step {
        self.progress(reason, message);
        Step::Wait(Requeue::Poll)
    }

    /// Progress for a write about to be sent. A retry leaves the last error in view.
    pub fn announce(&mut self, reason: Reason, message: String) {
        if !self.shows_failure() {
            self.progress(reason, message);
        }
    }

    pub fn shows_failure(&self) -> bool {
        let failures = [
            Reason::Retrying,
            Reason::AwsRejected,
            Reason::AccessDenied,
            Reason::NameTaken,
            Reason::RestartRequired,
            Reason::DetachRequired,
        ];
        let shown = self.status.condition(Ready).map(|ready| &ready.reason);
        self.status.observed_generation == self.input.object.generation
            && failures.iter().any(|reason| Some(&reason.name()) == shown)
    }

    pub fn stall(&mut self, reason: Reason, message: String) -> Step {
        let message = message + &self.deletion_hint();
        if self.set_ready(Some(Stalled), reason, message.clone()) {
            self.events.push(Event::warning(&reason.name(), message));
        }
        // A bound resource is looked at by every refresh anyway.
        Step::Wait(if self.status.id.is_some() { Requeue::Idle } else { Requeue::Stalled })
    }

    /// Why a failure stalls the object; `None` for one that should pass.
    pub fn stall_reason(&self, failure: &Failure) -> Option<Reason> {
        match failure.class {
            FailureClass::Unknown | FailureClass::Busy | FailureClass::Early | FailureClass::SpentToken => {
                None
            }
            FailureClass::NotFound if self.involves_something_new() => None,
            FailureClass::NotFound | FailureClass::Rejected => Some(Reason::AwsRejected),
            FailureClass::Denied => Some(Reason::AccessDenied),
            FailureClass::RestartRequired => Some(Reason::RestartRequired),
            FailureClass::DetachRequired => Some(Reason::DetachRequired),
            FailureClass::NameTaken => Some(Reason::NameTaken),
        }
    }

    pub fn fail(&mut self, failure: &Failure) -> Step {
        let message = failure.to_string();
        if let Some(reason) = self.stall_reason(failure) {
            self.stall(reason, message);
            // Another path's refusal must not prolong an outage.
            return Step::Wait(if self.is_disrupted() { Requeue::Retry } else { Requeue::Stalled });
        }
        // A passing failure makes a usable resource no less so.
        if !self.is_still_ready() {
            let message = message + &self.deletion_hint();
            if self.set_ready(Some(Reconciling), Reason::Retrying, message.clone()) {
                self.events.push(Event::warning(&Reason::Retrying.name(), message));
            }
        } else if self.status.drift.is_empty() {
            self.conditions().set(Drifted, Unknown, Reason::RefreshFailed, &message);
        } else {
            self.conditions().set(Drifted, True, Reason::CorrectionFailed, &message);
        }
        Step::Wait(Requeue::Retry)
    }

    pub fn is_still_ready(&self) -> bool {
        let object = self.input.object;
        !object.deleting && self.status.observed_generation == object.generation && self.status.is_ready()
    }

    fn involves_something_new(&self) -> bool {
        let mut targets = self.input.references.iter().filter_map(|reference| reference.target.as_ref());
        self.within_window()
            || targets.any(|target| self.input.now.is_within(self.input.options.window, target.bound_at))
    }

    fn set_ready(&mut self, unready: Option<ConditionType>, reason: Reason, message: String) -> bool {
        self.conditions().set_ready(unready, reason, &message)
    }

    pub fn conditions(&mut self) -> Conditions<'_> {
        Conditions {
            status: &mut self.status,
            generation: self.input.object.generation,
            now: self.input.now.wall,
        }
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
pub fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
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
