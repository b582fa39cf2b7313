//! Status conditions, in the form that kstatus reads.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reason::Reason;

/// In the order that status lists them: kstatus acts on the first that is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum ConditionType {
    Stalled,
    Reconciling,
    Ready,
    Drifted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ConditionStatus {
    True,
    False,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// Ready: usable. Reconciling: work is under way. Stalled: a person is needed. Drifted: AWS differs from the spec.
    pub r#type: ConditionType,
    /// Whether the condition holds.
    pub status: ConditionStatus,
    /// The cause, as one word for programs.
    pub reason: String,
    /// The cause, for people.
    pub message: String,
    /// The generation of the spec that this was judged against.
    pub observed_generation: i64,
    /// When `status` last changed.
    pub last_transition_time: Timestamp,
}

impl Condition {
    /// The reason is stored as text, since a later release may have more of them.
    pub fn is(&self, reason: Reason) -> bool {
        self.reason == reason.name()
    }

    pub fn is_any(&self, reasons: &[Reason]) -> bool {
        reasons.iter().any(|&reason| self.is(reason))
    }
}
