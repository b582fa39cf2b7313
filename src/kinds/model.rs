//! The side of a kind that needs no AWS: parsing its spec and resolving the references in it.

use serde_json::Value;

use super::Kind;
use crate::{
    api::{self, Ref},
    plan::{Fields, KindInfo, Mention, fields::top_level},
};

/// A kind with its types erased, so that one engine serves them all.
pub struct Typed<K>(pub K);

pub trait Model: Send + Sync {
    fn info(&self) -> KindInfo;

    /// The objects that the spec refers to. An error names the field that cannot be parsed.
    fn mentions(&self, spec: &Value) -> Result<Vec<Mention>, String>;

    /// The spec with each object's name replaced by its ID where `id_of` knows it, and its fields.
    fn resolve(
        &self,
        spec: &Value,
        id_of: &dyn Fn(&Mention) -> Option<String>,
    ) -> Result<(Value, Fields), String>;

    /// Paths with the same batch are changed by one call.
    fn batch<'a>(&self, path: &'a str) -> &'a str {
        top_level(path)
    }
}

impl<K: Kind> Model for Typed<K> {
    fn info(&self) -> KindInfo {
        K::INFO
    }

    fn mentions(&self, spec: &Value) -> Result<Vec<Mention>, String> {
        let mut spec: K::Spec = api::parse_spec(spec)?;
        Ok(K::links(&mut spec).iter().filter_map(mention).collect())
    }

    fn resolve(
        &self,
        spec: &Value,
        id_of: &dyn Fn(&Mention) -> Option<String>,
    ) -> Result<(Value, Fields), String> {
        let mut spec: K::Spec = api::parse_spec(spec)?;
        for link in K::links(&mut spec) {
            if let Some(id) = mention(&link).and_then(|mention| id_of(&mention)) {
                *link.target = Ref::to_id(id);
            }
        }
        let resolved = serde_json::to_value(&spec).map_err(|error| error.to_string())?;
        Ok((resolved, fields_of::<K>(&spec)))
    }

    fn batch<'a>(&self, path: &'a str) -> &'a str {
        K::batch(path)
    }
}

pub(super) fn fields_of<K: Kind>(spec: &K::Spec) -> Fields {
    let mut fields = Fields::default();
    K::fields(spec, &mut fields);
    fields
}

fn mention(link: &super::Link<'_>) -> Option<Mention> {
    let name = link.target.name.clone()?;
    Some(Mention { kind: link.kind, name, at_create: link.at_create })
}
