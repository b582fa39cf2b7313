//! How a pass ends: with a verdict on the object, and a step.

use std::ops::ControlFlow;

use super::step::{Requeue, Step};
use crate::{api::Reason, plan::model::failure::Failure};

/// A part of the planner either lets the next part run, or ends the pass with a decision.
pub type Flow<T = ()> = ControlFlow<Decision, T>;

#[derive(Debug)]
pub struct Decision {
    pub verdict: Verdict,
    /// `None` waits, for as long as the verdict implies.
    pub step: Option<Step>,
}

/// What the conditions are to say.
#[derive(Debug)]
pub enum Verdict {
    Unchanged,
    Ready,
    Progress(Reason, String),
    /// Progress that is shown only if no failure is. So a retry leaves the last error in view.
    Announcement(Reason, String),
    /// A person is needed.
    Stalled(Reason, String),
    Failed(Failure),
    Suspended,
}

impl Decision {
    /// Waits for another object, which wakes this one.
    pub fn wait(reason: Reason, message: String) -> Self {
        Verdict::Progress(reason, message).into()
    }

    /// Waits for AWS, which has to be asked again.
    pub fn poll(reason: Reason, message: String) -> Self {
        Self::wait(reason, message).then(Step::Wait(Requeue::Poll))
    }

    /// Stores the status, and starts the next pass at once.
    pub fn save(reason: Reason, message: String) -> Self {
        Self::wait(reason, message).then(Step::Save)
    }

    pub fn announce(reason: Reason, message: String) -> Self {
        Verdict::Announcement(reason, message).into()
    }

    pub fn stall(reason: Reason, message: String) -> Self {
        Verdict::Stalled(reason, message).into()
    }

    pub fn then(self, step: Step) -> Self {
        Self { step: Some(step), ..self }
    }
}

impl From<Verdict> for Decision {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, step: None }
    }
}

impl From<Step> for Decision {
    fn from(step: Step) -> Self {
        Self { verdict: Verdict::Unchanged, step: Some(step) }
    }
}
