//! A native kind as a [`Model`].

use std::marker::PhantomData;

use serde_json::Value;

use super::kind::{Kind, RefSlot};
use crate::{
    api::{self, AppliedByPath, KindName, Ref, SecretKey},
    kinds::{
        arn_of,
        events::Events,
        model::{Model, Resolved},
    },
    plan::{Capabilities, Fields, RefKind, Reference, Target},
};

/// A kind with its types erased, so that one engine serves them all.
pub struct Native<K> {
    name: KindName,
    kind: PhantomData<K>,
}

impl<K: Kind> Default for Native<K> {
    fn default() -> Self {
        Self { name: K::INFO.name.into(), kind: PhantomData }
    }
}

impl<K: Kind> Model for Native<K> {
    fn name(&self) -> &KindName {
        &self.name
    }

    fn plural(&self) -> &str {
        K::INFO.plural
    }

    fn capabilities(&self) -> Capabilities {
        K::CAPABILITIES
    }

    fn events(&self) -> Option<Events> {
        Some(K::EVENTS)
    }

    fn schema(&self) -> Value {
        api::crd::resource_schema::<K::Spec>()
    }

    fn initial(&self, applied: &AppliedByPath) -> Value {
        K::initial(applied)
    }

    fn references(&self, spec: &Value) -> Result<Vec<Reference>, String> {
        let mut spec: K::Spec = api::parse_spec(spec)?;
        let mut references: Vec<Reference> = K::ref_slots(&mut spec).iter().filter_map(by_name).collect();
        arn_of::resolve(&mut to_value(&spec)?, K::ARNS_AT_CREATE, &mut |reference| {
            references.push(reference);
            Ok(None)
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
        arn_of::resolve(&mut value, K::ARNS_AT_CREATE, &mut |reference| arn_of::look_up(known, &reference))?;
        let mut spec: K::Spec = api::parse_spec(&value)?;
        for link in K::ref_slots(&mut spec) {
            let target = by_name(&link).and_then(|reference| known.target(&reference));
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
}

pub(super) fn fields_of<K: Kind>(spec: &K::Spec) -> Fields {
    let mut fields = Fields::default();
    K::fields(spec, &mut fields);
    fields
}

fn to_value(spec: &impl serde::Serialize) -> Result<Value, String> {
    serde_json::to_value(spec).map_err(|error| error.to_string())
}

fn by_name(link: &RefSlot<'_>) -> Option<Reference> {
    let Ref { name, namespace, .. } = link.target.clone();
    Some(Reference {
        kind: link.kind.into(),
        name: name?,
        namespace,
        needs: RefKind::Id,
        at_create: link.at_create,
        attachment: link.attachment,
    })
}
