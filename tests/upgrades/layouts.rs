//! How each kind lays a spec out. Status holds these paths and hashes, and AWS these default names.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use stayput::{
    api::Key,
    kinds::{Driver, Resolved},
    plan::{ResolvedRef, Target, default_name, fields::hash},
};

use super::stored;
use crate::harness::kind_named;

#[derive(Deserialize)]
struct Case {
    kind: String,
    spec: Value,
    layout: Layout,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    hashes: BTreeMap<String, String>,
    fixed: BTreeSet<String>,
    lists: BTreeSet<String>,
    default_name: Option<String>,
    /// The hash of the resolved spec, which is part of a pending create's `requestHash`.
    request: String,
}

/// Each reference resolves to an ID and an ARN that are made from its name.
fn lay_out(kind: &dyn Driver, spec: &Value) -> Layout {
    let references = kind.references(spec).unwrap().into_iter().map(|reference| {
        let target = Target {
            id: Some(format!("id-{}", reference.name)),
            arn: Some(format!("arn:aws:stored:::{}", reference.name)),
            outputs: BTreeMap::from([("defaultVersion".to_owned(), "1".to_owned())]),
            ..Target::default()
        };
        ResolvedRef { reference, kind_exists: true, target: Some(target) }
    });
    let references = Vec::from_iter(references);
    let secrets = kind.secrets(spec).into_iter().map(|source| (source.clone(), source.key)).collect();
    let (resolved, fields) =
        kind.resolve(spec, &Resolved { references: &references, secrets, ..Resolved::default() }).unwrap();

    let mut nameless = spec.clone();
    nameless.as_object_mut().unwrap().remove("name");
    let (_, unresolved) = kind.resolve(&nameless, &Resolved::default()).unwrap();
    let key = Key { kind: kind.name().clone(), namespace: "shop".into(), name: "web.main".into() };
    Layout {
        hashes: fields.values.iter().map(|(path, field)| (path.clone(), hash(&field.value))).collect(),
        fixed: fields.values.iter().filter(|(_, field)| field.fixed).map(|(path, _)| path.clone()).collect(),
        lists: fields.lists,
        default_name: (kind.capabilities().named)
            .then(|| default_name("prod", &key, Some("eu-west-1"), &unresolved)),
        request: hash(&resolved),
    }
}

#[test]
fn every_kind_is_laid_out_as_earlier_versions_stored_it() {
    let cases = Vec::from_iter(stored("layouts").iter().map(|case| Case::deserialize(case).unwrap()));
    for case in &cases {
        let kind = kind_named(&case.kind).unwrap();
        assert_eq!(lay_out(kind, &case.spec), case.layout, "{} {}", case.kind, case.spec);
    }
    assert!(BTreeSet::from_iter(cases.iter().map(|case| &case.kind)).len() >= 17);
}
