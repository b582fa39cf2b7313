//! Writing conditions the way kstatus expects them, and only when they have changed.

use jiff::Timestamp;

use crate::{
    api::{
        Condition,
        ConditionStatus::{self, False, True},
        ConditionType::{self, Drifted, Ready},
        Reason, Status,
    },
    plan::model::{failure::Failure, text::shorten},
};

const MAX_MESSAGE: usize = 2048;

pub struct Conditions<'a> {
    pub status: &'a mut Status,
    pub generation: i64,
    pub now: Timestamp,
}

impl Conditions<'_> {
    /// Sets `Ready`, and at most one of `Reconciling` and `Stalled`. Returns whether that is news.
    pub fn set_ready(&mut self, unready: Option<ConditionType>, reason: Reason, message: &str) -> bool {
        self.status.observed_generation = self.generation;
        self.status
            .conditions
            .retain(|old| matches!(old.r#type, Ready | Drifted) || Some(old.r#type) == unready);
        if let Some(unready) = unready {
            self.set(unready, True, reason, message);
        }
        self.set(Ready, if unready.is_some() { False } else { True }, reason, message)
    }

    /// Returns whether anything changed. The same error under a new request ID is no change.
    pub fn set(
        &mut self,
        r#type: ConditionType,
        status: ConditionStatus,
        reason: Reason,
        message: &str,
    ) -> bool {
        let (reason, message) = (reason.name().to_owned(), shorten(message, MAX_MESSAGE));
        let old = self.status.condition(r#type).filter(|old| old.status == status);
        if old.is_some_and(|old| {
            old.reason == reason
                && old.observed_generation == self.generation
                && Failure::stable_part(&old.message) == Failure::stable_part(&message)
        }) {
            return false;
        }
        let last_transition_time = old.map_or(self.now, |old| old.last_transition_time);
        let conditions = &mut self.status.conditions;
        conditions.retain(|old| old.r#type != r#type);
        conditions.push(Condition {
            r#type,
            status,
            reason,
            message,
            observed_generation: self.generation,
            last_transition_time,
        });
        conditions.sort_by_key(|condition| condition.r#type);
        true
    }
}
