//! Everything that the planner may go by.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::{Failure, Fields, Found, KindInfo, Memory, Mention, diff::Actual};
use crate::api::{CommonSpec, DeletionPolicy, Key, Object};

pub struct Facts<'a> {
    pub settings: &'a Settings,
    pub kind: KindInfo,
    pub object: &'a Object,
    /// An error says why that part of the spec cannot be parsed.
    pub common: Result<&'a CommonSpec, &'a String>,
    pub wanted: Result<&'a Wanted, &'a String>,
    pub references: &'a [Reference],
    /// The objects whose resources were created with a reference to this one.
    pub dependants: &'a [Key],
    /// Whether a sweep suggests that `status.duplicates` is out of date.
    pub others_expected: bool,
    pub seen: &'a Seen,
    pub memory: &'a Memory,
    /// Taken before anything in `seen` was read.
    pub now: Now,
    /// Random, and never offered before.
    pub fresh_token: &'a str,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub cluster: String,
    pub default_region: String,
    pub default_deletion_policy: DeletionPolicy,
    /// How long a write may take to show in reads.
    pub window: Duration,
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
#[derive(Clone, Debug)]
pub struct Wanted {
    pub spec: Value,
    pub fields: Fields,
    /// The name to create it under; `None` for a kind without names.
    pub name: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub mention: Mention,
    /// `None` when there is no such object.
    pub target: Option<Target>,
}

/// What one object's plan may know of another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub id: Option<String>,
    pub region: Option<String>,
    pub bound_at: Option<Timestamp>,
    pub ready: bool,
    pub deleting: bool,
}

impl Target {
    pub fn of(object: &Object) -> Self {
        Self {
            id: object.status.id.clone(),
            region: object.status.region.clone(),
            bound_at: object.status.bound_at,
            ready: object.is_ready(),
            deleting: object.deleting,
        }
    }
}

/// What has been read since the last write. `None` is "not asked yet".
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub account: Option<String>,
    pub bound: Option<Found>,
    /// How many reads by ID did not find the bound resource.
    pub misses: u8,
    pub settings: Option<Actual>,
    pub owned: Option<Vec<Found>>,
    pub request: Option<Value>,
    /// The read or write that has just failed.
    pub failure: Option<Failure>,
}
