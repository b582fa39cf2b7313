//! The way back from a change of several steps, and AWS's refusal of it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Rollback {
    /// A hash of what the spec asks for. A refusal stands until this moves.
    pub request_hash: String,
    /// The paths that are being changed.
    #[schemars(with = "Vec<String>")]
    pub paths: BTreeSet<String>,
    /// What AWS had before, as JSON by path. Once a refused change is undone, only what gives or limits access stays.
    pub before: BTreeMap<String, String>,
    /// True once a step has taken something away.
    pub disrupted: bool,
    /// The refresh request that this attempt answers. Another one lifts a refusal.
    pub refresh: Option<String>,
    /// Why the change is undone, and not tried again.
    pub refusal: Option<Refused>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Refused {
    /// Whether the call was denied, as opposed to rejected.
    pub denied: bool,
    /// What AWS said.
    pub message: String,
    /// When it did.
    pub at: Timestamp,
    /// True once reads have shown the old values to be back.
    pub undone: bool,
}
