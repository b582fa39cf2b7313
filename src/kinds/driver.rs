//! The side of a kind that talks to AWS, with its types erased: specs travel as JSON.

use async_trait::async_trait;
use serde_json::Value;

use super::{
    model::Model,
    resource::{Create, Observed, PackedObserved, UpdateInput},
};
use crate::{
    aws::Aws,
    plan::{Batch, Failure, Fields, Outcome, diff::Actual},
};

pub type NameOf<'a> = dyn FnMut(&str, &str) -> Option<String> + 'a;

/// What one look at a whole region gives.
pub enum Scan {
    /// Everything with the tags asked for.
    Resources(Vec<PackedObserved>),
    /// Every name, whoever's it is.
    Names(Vec<String>),
}

#[async_trait]
pub trait Driver: Model {
    fn definition(&self) -> Value;
    fn permissions(&self) -> Permissions;
    fn followed_outputs(&self) -> &'static [&'static str];
    /// The fields of a spec that has been resolved already.
    fn fields(&self, spec: &Value) -> Result<Fields, Failure>;
    /// Paths with the same batch are changed together.
    fn batch<'a>(&self, path: &'a str) -> &'a str;
    /// What would become of an update, as far as the spec alone decides that. It asks AWS nothing.
    fn validate_update(&self, input: &UpdateInput<'_>) -> Vec<Batch>;
    fn for_import(&self, listed: &mut Observed) -> Result<Vec<&'static str>, String>;
    /// Offers the kind and ID of each reference, and puts in the name that `name_of` gives for it.
    fn relink(&self, spec: &Value, name_of: &mut NameOf<'_>) -> Result<Value, Failure>;
    /// Everything with these tags or, where tags cannot be searched, every name.
    async fn scan(&self, aws: &Aws, tags: &[(&str, &str)]) -> Result<Scan, Failure>;
    async fn read(&self, aws: &Aws, ids: &[String]) -> Result<Vec<Observed>, Failure>;
    /// What carries this owner tag or, where a name is the ID, holds one of these names.
    async fn find(&self, aws: &Aws, owner: &str, names: &[String]) -> Result<Vec<Observed>, Failure>;
    /// For a kind whose IDs AWS generates: what carries any of these owner tags.
    async fn find_for_all(&self, aws: &Aws, owners: &[String]) -> Result<Vec<Observed>, Failure>;
    async fn inspect(
        &self,
        aws: &Aws,
        listed: &Observed,
        wanted: Option<&Value>,
    ) -> Result<(Observed, Actual), Failure>;
    /// Every setting, managed or not. `wanted` is null when the spec cannot be used.
    async fn inspect_all(&self, aws: &Aws, listed: &Observed, wanted: &Value) -> Result<Actual, Failure>;
    async fn prepare(&self, aws: &Aws, spec: &Value) -> Result<Value, Failure>;
    async fn create(&self, aws: &Aws, create: Create<'_, Value>) -> Outcome;
    /// Every change is in exactly one of the batches returned. One that fails stops no other.
    async fn update(&self, aws: &Aws, input: UpdateInput<'_>) -> Vec<Batch>;
    async fn delete(&self, aws: &Aws, id: &str, spec: &Value) -> Outcome;
}

/// The IAM actions that a kind needs.
#[derive(Clone, Copy, Debug)]
pub struct Permissions {
    pub read: &'static [&'static str],
    pub write: &'static [&'static str],
}
