//! Everything that the planner may go by.

pub mod memory;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::Timestamp;
use serde_json::Value;

use self::memory::Memory;
use super::{
    access::{Grant, Refusal},
    diff::{Actual, fields::Fields},
    model::{capabilities::Capabilities, failure::Failure, reference::ResolvedRef, resource::ResourceMeta},
};
use crate::api::{CommonSpec, DeletionPolicy, Key, Object};

pub struct Input<'a> {
    pub options: &'a Options,
    pub capabilities: Capabilities,
    pub object: &'a Object,
    /// An error says why that part of the spec cannot be used. Tags include the Account's.
    pub common: Result<&'a CommonSpec, &'a String>,
    pub desired: Result<&'a Desired, &'a String>,
    /// `None` when `common` is an error.
    pub access: Option<&'a Result<Grant, Refusal>>,
    pub references: &'a [ResolvedRef],
    /// For each Secret that cannot be read, why.
    pub missing_secrets: &'a [String],
    /// The objects that wait for each other in a ring, starting with this one.
    pub cycle: &'a [Key],
    pub dependants: &'a [Dependant],
    /// Whether a sweep suggests that `status.duplicates` is out of date.
    pub others_expected: bool,
    pub observations: &'a Observations,
    pub memory: &'a Memory,
    /// Taken before anything in `seen` was read.
    pub now: Now,
    /// Random, and never offered before.
    pub fresh_token: &'a str,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub cluster: String,
    pub default_region: String,
    pub default_deletion_policy: DeletionPolicy,
    /// How long a write may take to show in reads.
    pub window: Duration,
    pub max_hold: Duration,
    pub read_only: bool,
    pub require_account: bool,
    /// How long an exclusive entry that has left a spec is kept, in case the same apply gives it to
    /// another object. `None` waits for no other object at all.
    pub handover_wait: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub wall: Timestamp,
    /// This process's monotonic clock.
    pub uptime: Duration,
}

impl Now {
    pub fn is_within(self, window: Duration, of: Option<Timestamp>) -> bool {
        of.is_some_and(|then| self.wall.duration_since(then).as_secs_f64() < window.as_secs_f64())
    }
}

/// The kind's own part of the spec, with references resolved as far as they can be.
pub struct Desired {
    pub spec: Value,
    pub fields: Fields,
    /// The name to create it under; `None` for a kind without names.
    pub name: Option<String>,
    pub name_is_default: bool,
}

/// An object that refers to the one being planned.
#[derive(Clone, Debug)]
pub struct Dependant {
    pub key: Key,
    /// Whether it has to be deleted first.
    pub goes_first: bool,
    /// The IDs that its resources refer to.
    pub uses: Vec<String>,
}

/// Another object of the same kind, which holds or wants an exclusive entry.
#[derive(Clone, Debug)]
pub struct Peer {
    pub key: Key,
    pub id: Option<String>,
    /// The paths that it is going to take.
    pub wants: BTreeSet<String>,
    /// The paths that it has held, and no longer asks for.
    pub releases: BTreeSet<String>,
}

/// What has been read since the last write. What is absent has not been asked yet.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    pub account: Option<String>,
    /// Reads by ID.
    pub reads: BTreeMap<String, ResourceRead>,
    pub owned: Option<Vec<ResourceMeta>>,
    pub create_input: Option<Value>,
    /// The other object that has, or may have, a claim on the resource to be adopted.
    pub other_owner: Option<Option<String>>,
    pub peers: Option<Vec<Peer>>,
    /// Whether the kind's CRD is being deleted.
    pub kind_is_leaving: Option<bool>,
    pub config_maps: BTreeMap<String, ConfigMap>,
    /// The read or write that has just failed.
    pub failure: Option<Failure>,
    /// Whether that was a read, after which the turn asks for no other.
    pub read_failed: bool,
    /// Whether it was the lookup of the account.
    pub sign_in_failed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ResourceRead {
    pub meta: Option<ResourceMeta>,
    /// How many reads did not find it.
    pub misses: u8,
    pub attributes: Option<Actual>,
    /// The settings with those that the spec does not manage.
    pub all_attributes: Option<Actual>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConfigMap {
    Absent,
    Ours { version: String, data: BTreeMap<String, String> },
    Foreign,
}
