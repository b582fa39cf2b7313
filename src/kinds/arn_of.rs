//! Finding and replacing `arnOf`, wherever in a spec it stands.

use serde::Deserialize;
use serde_json::Value;

use super::model::Resolved;
use crate::{
    api::{ARN_OF, Arn},
    plan::{RefKind, Reference},
};

type LookUp<'a> = dyn FnMut(Reference) -> Result<Option<String>, String> + 'a;

/// The target's ARN, once it has one.
pub fn look_up(resolved: &Resolved<'_>, reference: &Reference) -> Result<Option<String>, String> {
    if resolved.lookup(reference).is_some_and(|found| !found.kind_exists) {
        return Err(format!("arnOf: there is no kind {:?}", &*reference.kind));
    }
    Ok(resolved.target(reference).and_then(|target| target.arn.clone()))
}

/// Calls `arn_of` for each, and puts the ARN in its place if that gives one.
pub fn resolve(spec: &mut Value, at_create: &[&str], arn_of: &mut LookUp<'_>) -> Result<(), String> {
    for (field, value) in spec.as_object_mut().into_iter().flatten() {
        let at_create = at_create.contains(&field.as_str());
        walk(value, at_create, arn_of).map_err(|why| format!("spec.{field}: {why}"))?;
    }
    Ok(())
}

fn walk(value: &mut Value, at_create: bool, arn_of: &mut LookUp<'_>) -> Result<(), String> {
    if value.get(ARN_OF).is_some() {
        if let Arn::Of { object, suffix } =
            Arn::deserialize(&*value).map_err(|error| format!("expected {error}"))?
        {
            let (kind, name, namespace) = (object.kind.as_str().into(), object.name, object.namespace);
            if let Some(arn) = arn_of(Reference {
                kind,
                name,
                namespace,
                needs: RefKind::Arn,
                at_create,
                attachment: false,
            })? {
                *value = Value::String(arn + suffix.as_deref().unwrap_or_default());
            }
        }
        return Ok(());
    }
    match value {
        Value::Object(members) => members.values_mut().try_for_each(|member| walk(member, at_create, arn_of)),
        Value::Array(items) => items.iter_mut().try_for_each(|item| walk(item, at_create, arn_of)),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plan::ResolvedRef;

    #[test]
    fn what_is_known_is_replaced_and_the_rest_stays() {
        let of = |name| json!({"arnOf": {"kind": "Bucket", "name": name}, "suffix": "/*"});
        let mut spec = json!({"policy": {"Resource": [of("known"), of("later")]}});
        resolve(&mut spec, &[], &mut |it| Ok((it.name == "known").then(|| "arn:b".to_owned()))).unwrap();
        assert_eq!(spec, json!({"policy": {"Resource": ["arn:b/*", of("later")]}}));
    }

    #[test]
    fn a_mistake_names_the_field() {
        let mut spec = json!({"policy": [{"arnOf": {"kind": "Bukcet", "name": "a"}}]});
        let mut unknown = |reference: Reference| {
            let references =
                &[ResolvedRef { reference: reference.clone(), target: None, kind_exists: false }];
            look_up(&Resolved { references, ..Resolved::default() }, &reference)
        };
        let error = resolve(&mut spec, &[], &mut unknown).unwrap_err();
        assert_eq!(error, "spec.policy: arnOf: there is no kind \"Bukcet\"");
    }
}
