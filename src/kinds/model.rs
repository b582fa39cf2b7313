//! The side of a kind that needs no AWS: parsing its spec and resolving the references in it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::events::Events;
use crate::{
    api::{AppliedByPath, KindName, SecretKey},
    plan::{Capabilities, Fields, Reference, ResolvedRef, Target},
};

/// What a spec is resolved against. The default leaves it as written.
#[derive(Default)]
pub struct Resolved<'a> {
    pub references: &'a [ResolvedRef],
    pub secrets: BTreeMap<SecretKey, String>,
    pub permissions_boundary: Option<&'a str>,
}

impl Resolved<'_> {
    pub fn lookup(&self, reference: &Reference) -> Option<&ResolvedRef> {
        self.references.iter().find(|resolved| resolved.reference == *reference)
    }

    pub fn target(&self, reference: &Reference) -> Option<&Target> {
        self.lookup(reference)?.target.as_ref()
    }
}

/// An error names the field that is at fault.
pub trait Model: Send + Sync {
    fn name(&self) -> &KindName;

    fn plural(&self) -> &str;

    fn capabilities(&self) -> Capabilities;

    /// The change events that concern it.
    fn events(&self) -> Option<Events> {
        None
    }

    /// The schema of the fields that describe the resource.
    fn schema(&self) -> Value;

    /// What a new resource has in each list, policy and block, by top-level field.
    fn initial(&self, _applied: &AppliedByPath) -> Value {
        json!({})
    }

    /// The objects that the spec refers to.
    fn references(&self, spec: &Value) -> Result<Vec<Reference>, String>;

    fn secrets(&self, _spec: &Value) -> Vec<SecretKey> {
        Vec::new()
    }

    /// The spec with all that is known filled in, and its fields.
    fn resolve(&self, spec: &Value, known: &Resolved<'_>) -> Result<(Value, Fields), String>;
}
