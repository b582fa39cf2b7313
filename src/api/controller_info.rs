//! What a controller publishes about itself, so that the command line need not be told.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{object::Key, shard::Shard, spec::DeletionPolicy};

pub const KIND: &str = "ControllerInfo";
pub const PLURAL: &str = "controllerinfos";

/// How the controller was started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ControllerInfo {
    /// Its version.
    pub version: String,
    /// When it began to act.
    pub since: Timestamp,
    /// Its --cluster-name.
    pub cluster_name: String,
    /// The region of objects that name none.
    pub region: String,
    /// The AWS account of its own credentials.
    pub account_id: String,
    /// Its --default-deletion-policy.
    pub default_deletion_policy: DeletionPolicy,
    /// Its --consistency-window, in seconds.
    pub consistency_window_seconds: u64,
    /// Its --max-hold, in seconds.
    pub max_hold_seconds: u64,
    /// Whether it runs with --read-only.
    pub read_only: bool,
    /// Whether it runs with --require-account.
    pub require_account: bool,
    /// Its --watch-namespaces; empty for all.
    pub namespaces: Vec<String>,
    /// Its --kinds; empty for all.
    pub kinds: Vec<String>,
    #[serde(flatten)]
    pub shard: Shard,
    /// The name of its Lease.
    #[serde(default = "default_lease_name")]
    pub lease_name: String,
    /// The namespace of its Lease, if it runs with --leader-elect.
    pub lease_namespace: Option<String>,
    /// Who it is to the API server.
    pub user: Option<String>,
    /// That user's groups.
    pub groups: Vec<String>,
    /// What it cannot see or cannot write.
    #[serde(default)]
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// The kind of the objects that it concerns.
    pub kind: String,
    /// Their namespace; absent for all.
    pub namespace: Option<String>,
    /// What fails, and why.
    pub message: String,
}

impl Problem {
    pub fn concerns(&self, key: &Key) -> bool {
        *self.kind == *key.kind && self.namespace.as_ref().is_none_or(|namespace| *namespace == key.namespace)
    }
}

pub fn default_lease_name() -> String {
    "stayput".to_owned()
}

impl ControllerInfo {
    pub fn runs(&self, kind: &str) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|run| run == kind)
    }

    pub fn watches(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|watched| watched == namespace)
    }
}
