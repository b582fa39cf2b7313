//! The side of a kind that talks to AWS, with its types erased: specs travel as JSON.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    model::Model,
    packed::PackedObserved,
    resource::{Create, Observed, Proposal, UpdateInput},
};
use crate::{
    aws::Aws,
    plan::{Batch, Failure, FailureClass, Fields, Outcome, Traffic, diff::Actual},
};

pub type NameOf<'a> = dyn FnMut(&str, &str) -> Option<String> + 'a;

/// What one look at a whole region gives.
pub enum Scan {
    /// Everything with the tags asked for.
    Resources(Vec<PackedObserved>),
    /// Every name, whoever's it is.
    Names(Vec<String>),
    /// Nothing, for this reason.
    Impossible(&'static str),
}

/// A search for one object's resources.
#[derive(Clone, Copy)]
pub struct OwnerQuery<'a> {
    pub owner: &'a str,
    /// The names that they may have.
    pub names: &'a [String],
    /// The resolved spec, which may say where to look. It is null if there is none.
    pub spec: &'a Value,
    /// How old a listing may be. Zero once a create may have been sent for this object.
    pub max_age: Duration,
}

#[async_trait]
pub trait Driver: Model {
    fn definition(&self) -> Value;
    fn permissions(&self) -> Actions;
    fn followed_outputs(&self) -> &'static [&'static str];
    /// The outputs that a new resource of this spec may show.
    fn expected_outputs(&self, spec: &Value) -> Vec<String>;
    /// For the reference of a native kind: each output, and what it means.
    fn described_outputs(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// The fields of a spec that has been resolved already.
    fn fields(&self, spec: &Value) -> Result<Fields, Failure>;
    /// Paths with the same batch are changed together.
    fn batch<'a>(&self, path: &'a str) -> &'a str;
    /// What would become of an update, as far as the spec alone decides that. It asks AWS nothing.
    fn validate_update(&self, input: &UpdateInput<'_>) -> Vec<Batch>;
    fn for_import(&self, listed: &mut Observed) -> Result<Vec<String>, String>;
    /// Offers the kind and ID of each reference, and puts in the name that `name_of` gives for it.
    fn relink(&self, spec: &Value, name_of: &mut NameOf<'_>) -> Result<Value, Failure>;
    /// Everything with these tags or, where tags cannot be searched, every name.
    async fn scan(&self, aws: &Aws, tags: &[(&str, &str)]) -> Result<Scan, Failure>;
    async fn read(&self, aws: &Aws, ids: &[String]) -> Result<Vec<Observed>, Failure>;
    /// What carries this owner tag or, where a name is the ID, holds one of these names.
    async fn find(&self, aws: &Aws, query: OwnerQuery<'_>) -> Result<Vec<Observed>, Failure>;
    /// Whether one call can read, or find, the resources of many objects.
    fn reads_in_batches(&self) -> bool;

    /// For such a kind: what carries any of these owner tags.
    async fn find_for_all(&self, aws: &Aws, owners: &[String]) -> Result<Vec<Observed>, Failure> {
        let mut all = Vec::new();
        for owner in owners {
            let query = OwnerQuery { owner, names: &[], spec: &Value::Null, max_age: Duration::ZERO };
            all.extend(self.find(aws, query).await?);
        }
        Ok(all)
    }

    async fn inspect(
        &self,
        aws: &Aws,
        listed: &Observed,
        wanted: Option<&Value>,
    ) -> Result<(Observed, Actual), Failure>;
    /// Every setting, managed or not. `wanted` is null when the spec cannot be used.
    async fn inspect_all(&self, aws: &Aws, listed: &Observed, wanted: &Value) -> Result<Actual, Failure>;
    /// By ID: at least the `access_fields`, as far as each written spec manages them.
    async fn read_access(
        &self,
        _aws: &Aws,
        _specs: BTreeMap<String, Value>,
    ) -> Result<BTreeMap<String, Fields>, Failure> {
        Ok(BTreeMap::new())
    }

    /// For a kind that carries traffic. `None` if this write does not concern it.
    async fn traffic(&self, aws: &Aws, write: Proposal<'_>) -> Option<Traffic>;
    async fn prepare(&self, aws: &Aws, spec: &Value) -> Result<Value, Failure>;
    async fn create(&self, aws: &Aws, create: Create<'_, Value>) -> Outcome;
    /// Every change is in exactly one of the batches returned. One that fails stops no other.
    async fn update(&self, aws: &Aws, input: UpdateInput<'_>) -> Vec<Batch>;
    async fn delete(&self, aws: &Aws, id: &str, token: &str, spec: &Value) -> Outcome;

    /// How a write that was `Running` is getting on. An error says nothing about the write.
    async fn poll(&self, _aws: &Aws, request: &str) -> Result<Outcome, Failure> {
        Err(Failure::new(
            FailureClass::Rejected,
            format!("{} has no request {request} to ask about", self.name()),
        ))
    }
}

/// The IAM actions that a kind needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Actions {
    pub read: Vec<String>,
    pub write: Vec<String>,
}

/// The same, as a native kind states them.
#[derive(Clone, Copy, Debug)]
pub struct Permissions {
    pub read: &'static [&'static str],
    pub write: &'static [&'static str],
}
