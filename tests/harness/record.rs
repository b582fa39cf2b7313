//! The record of calls to AWS and Kubernetes.

use std::{collections::BTreeMap, fmt};

use serde::Deserialize;
use serde_json::Value;

use super::all_kinds;
use super::{World, sandbox};

/// The call with which a kind's sweep starts.
fn listing_of(kind: &str) -> String {
    match kind {
        "ElasticIp" => "DescribeAddresses".to_owned(),
        "IamPolicy" => "ListPolicies".to_owned(),
        "IamRole" => "ListRoles".to_owned(),
        "Bucket" | "InstanceProfile" => format!("List{kind}s"),
        _ => format!("Describe{kind}s"),
    }
}

/// `docs/sandbox.md` explains the fields.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub seq: u64,
    pub landed_seq: Option<u64>,
    pub seconds: f64,
    pub label: String,
    pub service: String,
    pub action: String,
    pub path: String,
    pub write: bool,
    pub params: BTreeMap<String, String>,
    pub body: Value,
    pub request_hash: String,
    pub region: Option<String>,
    pub request_id: Option<String>,
    pub client_token: Option<String>,
    pub token_tag: Option<String>,
    pub namespace: Option<String>,
    pub resource: Option<String>,
    pub name: Option<String>,
    pub subresource: Option<String>,
    pub housekeeping: bool,
    pub outcome: String,
    pub fault: Option<String>,
    pub status: Option<u16>,
    pub error_code: Option<String>,
    pub created: Vec<String>,
    pub replayed: bool,
}

impl Call {
    pub fn is_aws(&self) -> bool {
        self.service != "kubernetes"
    }

    /// Taking a message off the events queue does not count.
    pub fn is_aws_write(&self) -> bool {
        self.write && self.is_aws() && self.service != "sqs"
    }

    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status < 300)
    }

    /// Whether a controller writes its own ControllerInfo, and not the one that all controllers share.
    pub fn publishes_settings(&self) -> bool {
        let is_own = self.name.as_deref().is_some_and(|name| name != "retained");
        self.write && self.resource.as_deref() == Some("controllerinfos") && is_own
    }

    /// Whether the text is part of the path, a parameter's value or the body.
    pub fn mentions(&self, text: &str) -> bool {
        self.path.contains(text)
            || self.params.values().any(|value| value.contains(text))
            || self.body.to_string().contains(text)
    }

    /// Whether this asks for the first page of a sweep's listing.
    pub fn starts_sweep(&self) -> bool {
        let narrowed = ["NextToken", "Marker", "continuation-token", "prefix"]
            .iter()
            .any(|&key| self.params.contains_key(key));
        let whole_cluster = self.mentions("stayput:cluster") && !self.mentions("stayput:owner");
        let is_listing = || all_kinds().into_iter().any(|kind| listing_of(kind.name()) == self.action);
        !narrowed && (self.action.starts_with("List") || whole_cluster) && is_listing()
    }
}

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seq, seconds, label, action, path, outcome, .. } = self;
        write!(
            out,
            "#{seq} {seconds}s {label} {action} {path} {outcome} {}",
            self.status.unwrap_or_default()
        )?;
        let mut notes = self.fault.iter().chain(&self.error_code).chain(&self.token_tag).chain(&self.created);
        notes.try_for_each(|note| write!(out, " {note}"))
    }
}

impl World {
    /// Fetches only what is new or was unfinished, since the sandbox is slow to encode a long record.
    pub(super) fn try_calls_since(&self, seq: u64) -> anyhow::Result<Vec<Call>> {
        let mut record = self.record.lock();
        let is_open = |call: &&Call| {
            let may_yet_land = call.fault.as_deref() == Some("deliverLate") && call.landed_seq.is_none();
            call.action != "WATCH" && (may_yet_land || matches!(call.outcome.as_str(), "pending" | "held"))
        };
        let latest = record.keys().next_back().copied().unwrap_or_default();
        let known = record.values().find(is_open).map_or(latest, |call| call.seq - 1);
        let path = format!("accounts/{}/calls?since={known}", self.account);
        let news: Vec<Call> = serde_json::from_value(sandbox::try_request("GET", &path, &Value::Null)?)?;
        record.extend(news.into_iter().map(|call| (call.seq, call)));
        Ok(record
            .range(seq + 1..)
            .map(|(_, call)| call)
            .filter(|call| call.label != "hand")
            .cloned()
            .collect())
    }

    /// The controllers' calls after a [`mark`](Self::mark); those made by hand are left out.
    pub fn calls_since(&self, mark: u64) -> Vec<Call> {
        self.try_calls_since(mark).unwrap()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls_since(0)
    }

    pub fn calls_to(&self, action: &str) -> Vec<Call> {
        self.calls().into_iter().filter(|call| call.action == action).collect()
    }

    pub fn aws_writes_since(&self, mark: u64) -> Vec<Call> {
        self.calls_since(mark).into_iter().filter(Call::is_aws_write).collect()
    }

    /// The IDs of all that controllers have ever created, in order.
    pub fn created(&self) -> Vec<String> {
        self.calls().into_iter().flat_map(|call| call.created).collect()
    }

    /// The present end of the record.
    pub fn mark(&self) -> u64 {
        self.calls_since(u64::MAX - 1);
        self.record.lock().keys().next_back().copied().unwrap_or_default()
    }

    /// Waits until every kind that has an object has been listed `count` more times, and returns the
    /// calls made meanwhile.
    #[track_caller]
    pub fn await_sweeps(&self, count: usize) -> Vec<Call> {
        let mark = self.mark();
        let objects = self.objects();
        let listings =
            Vec::from_iter(objects.iter().map(|object| listing_of(object["kind"].as_str().unwrap())));
        self.eventually_some(&format!("{count} more sweeps"), || {
            let mut calls = self.calls_since(mark);
            calls.retain(|call| call.write || !call.housekeeping);
            let sweeps =
                Vec::from_iter(calls.iter().filter(|call| call.starts_sweep()).map(|call| &call.action));
            let is_done = |listing| sweeps.iter().filter(|&&action| action == listing).count() >= count;
            (sweeps.len() >= count && listings.iter().all(is_done)).then_some(calls)
        })
    }

    #[track_caller]
    pub fn assert_no_aws_writes_since(&self, mark: u64) {
        let writes: Vec<String> = self.aws_writes_since(mark).iter().map(Call::to_string).collect();
        assert!(writes.is_empty(), "AWS was written to: {writes:#?}");
    }

    /// Asserts that three sweeps pass with no write to AWS or Kubernetes, apart from Lease renewals.
    #[track_caller]
    pub fn assert_quiet(&self) {
        let writes = |calls: Vec<Call>| -> Vec<String> {
            let writes = calls.iter().filter(|call| call.write && call.resource.as_deref() != Some("leases"));
            writes.map(Call::to_string).collect()
        };
        // The status and Events of what has just happened may still be on their way.
        for _ in 0..3 {
            if writes(self.await_sweeps(1)).is_empty() {
                break;
            }
        }
        self.await_sweeps(1);
        let writes = writes(self.await_sweeps(3));
        assert!(writes.is_empty(), "sweeps with nothing to do wrote: {writes:#?}");
    }
}
