//! A resource as a kind reads it, and the writes that a kind is asked for.

use serde_json::Value;
use tokio::time::Instant;

use crate::{
    api::Tags,
    plan::{Change, ResourceMeta, diff::fields::top_level},
};

#[derive(Clone, Debug, Hash)]
pub struct Resource<Spec> {
    pub meta: ResourceMeta,
    pub spec: Spec,
    /// Paths that AWS no longer says enough about, such as a search for a deregistered image.
    pub unverifiable: Vec<&'static str>,
}

impl<Spec> Resource<Spec> {
    pub fn new(meta: ResourceMeta, spec: Spec) -> Self {
        Self { meta, spec, unverifiable: Vec::new() }
    }
}

pub struct Create<'a, Spec> {
    pub spec: &'a Spec,
    /// `spec.name` or its default; empty for a kind without names.
    pub name: &'a str,
    pub token: &'a str,
    /// The user's tags and the ownership tags.
    pub tags: &'a Tags,
}

pub struct Update<'a, Spec> {
    /// References in it are resolved wherever `changes` touches them.
    pub wanted: &'a Spec,
    pub present: &'a Resource<Spec>,
    pub changes: &'a [Change],
    /// For calls that take a client token. No two batches get the same.
    pub token: &'a str,
}

/// All the changes of one pass. The driver decides which of them go to AWS together.
pub struct UpdateInput<'a> {
    pub update: Update<'a, Value>,
    /// Earlier writes that `update.present` may not show yet.
    pub unseen: &'a [Change],
    /// No call is sent after this.
    pub deadline: Instant,
}

/// A write that is being considered.
#[derive(Clone, Copy)]
pub struct Proposal<'a> {
    pub present: &'a Observed,
    /// Null when the spec cannot be used.
    pub wanted: &'a Value,
    /// `None` for a delete.
    pub changes: Option<&'a [Change]>,
}

impl Proposal<'_> {
    pub fn paths(&self, is_meant: impl Fn(&Change) -> bool) -> Vec<String> {
        let changes = self.changes.into_iter().flatten();
        changes.filter(|change| is_meant(change)).map(|change| change.path.clone()).collect()
    }
}

impl<Spec> Update<'_, Spec> {
    pub fn id(&self) -> &str {
        &self.present.meta.id
    }

    /// The change of this very path.
    pub fn change(&self, path: &str) -> Option<&Change> {
        self.changes.iter().find(|change| change.path == path)
    }

    /// Whether any change lies in this top-level field.
    pub fn touches(&self, field: &str) -> bool {
        self.changes.iter().any(|change| top_level(&change.path) == field)
    }
}

pub type Observed = Resource<Value>;
