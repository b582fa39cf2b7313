//! The old resource, while a replacement is under way.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    applied::AppliedByPath,
    read_back::{Attempt, Spelling},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Previous {
    /// InUse until the new resource is usable, then Superseded, and Going once it is being deleted or released.
    pub stage: Stage,
    /// Its ID.
    pub id: Option<String>,
    /// Its ARN.
    pub arn: Option<String>,
    /// When it was bound.
    pub bound_at: Option<Timestamp>,
    /// Its region.
    pub region: Option<String>,
    /// What tells it from a later resource of the same name.
    #[serde(rename = "birthmark")]
    pub fingerprint: Option<String>,
    /// Whether it was adopted.
    pub adopted: bool,
    /// The token of the create that made it.
    pub client_token: Option<String>,
    /// The hashes of what was applied to it, by which an undone edit is recognised.
    #[schemars(with = "BTreeMap<String, String>")]
    pub applied: AppliedByPath,
    /// The fixed fields whose leaving the spec set it aside. A spec fits it only once they are back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    /// How AWS spells what was applied to it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub spellings: BTreeMap<String, Spelling>,
    /// True if no read has shown it running yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaiting_first_read: bool,
    /// The writes to it that no read has shown yet.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attempts: BTreeMap<String, Attempt>,
    /// The IDs of the resources that it is built on.
    pub uses: Vec<String>,
    /// What AWS assigned to it.
    pub outputs: BTreeMap<String, String>,
}

impl Previous {
    /// Whether a spec with these fixed values describes this resource.
    pub fn fits(&self, fixed: &AppliedByPath) -> bool {
        fixed.iter().all(|(path, value)| self.applied.get(path) == Some(value))
            && self.dropped.iter().all(|path| fixed.contains_key(path))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Stage {
    #[default]
    InUse,
    Superseded,
    Going,
}
