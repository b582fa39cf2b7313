//! The side of a kind that needs no AWS: parsing its spec and resolving the references in it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{
    arn_of,
    native::kind::{Kind, RefSlot},
};
use crate::{
    api::{self, Ref, SecretKey},
    plan::{Fields, KindInfo, RefKind, Reference, ResolvedRef, Target, diff::fields::top_level},
};

/// A kind with its types erased, so that one engine serves them all.
pub struct Typed<K>(pub K);

/// What a spec is resolved against. The default leaves it as written.
#[derive(Default)]
pub struct Resolved<'a> {
    pub references: &'a [ResolvedRef],
    pub secrets: BTreeMap<SecretKey, String>,
    pub permissions_boundary: Option<&'a str>,
}

impl Resolved<'_> {
    pub fn target(&self, mention: &Reference) -> Option<&Target> {
        self.references.iter().find(|reference| reference.reference == *mention)?.target.as_ref()
    }
}

/// An error names the field that is at fault.
pub trait Model: Send + Sync {
    fn info(&self) -> KindInfo;

    /// The schema of the fields that describe the resource.
    fn schema(&self) -> Value;

    /// The objects that the spec refers to.
    fn references(&self, spec: &Value) -> Result<Vec<Reference>, String>;

    fn secrets(&self, _spec: &Value) -> Vec<SecretKey> {
        Vec::new()
    }

    /// The spec with all that is known filled in, and its fields.
    fn resolve(&self, spec: &Value, known: &Resolved<'_>) -> Result<(Value, Fields), String>;

    /// Paths with the same batch are changed by one call.
    fn batch<'a>(&self, path: &'a str) -> &'a str {
        top_level(path)
    }

    /// See [`Kind::is_carried_along`].
    fn is_carried_along(&self, _path: &str) -> bool {
        false
    }
}

impl<K: Kind> Model for Typed<K> {
    fn info(&self) -> KindInfo {
        K::INFO
    }

    fn schema(&self) -> Value {
        api::crd::resource_schema::<K::Spec>()
    }

    fn references(&self, spec: &Value) -> Result<Vec<Reference>, String> {
        let mut spec: K::Spec = api::parse_spec(spec)?;
        let mut references: Vec<Reference> = K::ref_slots(&mut spec).iter().filter_map(mention).collect();
        arn_of::resolve(&mut to_value(&spec)?, K::ARNS_AT_CREATE, &mut |mention| {
            references.push(mention);
            None
        })?;
        Ok(references)
    }

    fn secrets(&self, spec: &Value) -> Vec<SecretKey> {
        let Ok(mut spec) = api::parse_spec::<K::Spec>(spec) else { return Vec::new() };
        K::secrets(&mut spec).into_iter().map(|source| source.secret_key_ref.clone()).collect()
    }

    fn resolve(&self, spec: &Value, known: &Resolved<'_>) -> Result<(Value, Fields), String> {
        // Parsed first, so that an `arnOf` inside a policy given as a string is found too.
        let mut value = to_value(&api::parse_spec::<K::Spec>(spec)?)?;
        arn_of::resolve(&mut value, K::ARNS_AT_CREATE, &mut |mention| known.target(&mention)?.arn.clone())?;
        let mut spec: K::Spec = api::parse_spec(&value)?;
        for link in K::ref_slots(&mut spec) {
            let target = mention(&link).and_then(|mention| known.target(&mention));
            let Some(Target { id: Some(id), outputs, .. }) = target else { continue };
            if let Some((name, slot)) = link.output {
                *slot = outputs.get(name).cloned();
            }
            *link.target = Ref::to_id(id);
        }
        for source in K::secrets(&mut spec) {
            source.value = known.secrets.get(&source.secret_key_ref).cloned();
        }
        if let Some(boundary) = known.permissions_boundary {
            K::apply_boundary(&mut spec, boundary);
        }
        K::check(&spec)?;
        Ok((to_value(&spec)?, fields_of::<K>(&spec)))
    }

    fn batch<'a>(&self, path: &'a str) -> &'a str {
        K::batch(path)
    }

    fn is_carried_along(&self, path: &str) -> bool {
        K::is_carried_along(path)
    }
}

pub(super) fn fields_of<K: Kind>(spec: &K::Spec) -> Fields {
    let mut fields = Fields::default();
    K::fields(spec, &mut fields);
    fields
}

fn to_value(spec: &impl serde::Serialize) -> Result<Value, String> {
    serde_json::to_value(spec).map_err(|error| error.to_string())
}

fn mention(link: &RefSlot<'_>) -> Option<Reference> {
    let Ref { name, namespace, .. } = link.target.clone();
    Some(Reference { kind: link.kind, name: name?, namespace, need: RefKind::Id, at_create: link.at_create })
}
