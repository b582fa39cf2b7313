//! An object's spec, parsed and with its Account, references and Secrets looked up.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;

use super::parts;
use crate::{
    api::{self, CommonSpec, Key, KindName, MAX_TAGS, Object, SecretKey},
    aws::check_account_ids,
    engine::{cache::store::Store, context::Engine, ports::ClusterError},
    kinds::{Model, NameSeed, Names, Registry, Resolved, explain_missing},
    plan::{self, Dependant, Desired, Grant, Moves, Refusal, ResolvedRef, Tagging},
};

/// Status holds a hash for each, and the API server stores at most 1.5 MiB for an object.
const MAX_PATHS: usize = 4000;

pub type SecretValues = BTreeMap<SecretKey, String>;

pub struct ResolvedSpec {
    pub common: Result<CommonSpec, String>,
    pub desired: Result<Desired, String>,
    pub access: Option<Result<Grant, Refusal>>,
    pub references: Vec<ResolvedRef>,
    pub secrets: SecretValues,
    pub missing_secrets: Vec<String>,
    pub unsynced: Vec<KindName>,
    pub cycle: Vec<Key>,
    pub dependants: Vec<Dependant>,
    pub moves: Moves,
}

/// `None` if the object is gone, or another controller's.
pub async fn resolve(
    engine: &Engine,
    model: &dyn Model,
    object: &mut Arc<Object>,
) -> Result<Option<ResolvedSpec>, ClusterError> {
    let latest = |store: &Store| store.latest(object).filter(|it| engine.config.shard.holds(it));
    let read = engine.with_foreign(
        |store| latest(store).map(|object| concerned(store, model, &object)).unwrap_or_default(),
        |store| latest(store).map(|object| (from_cache(engine, store, &object), object)),
    );
    let Some(((mut resolved, written), latest)) = read.await? else { return Ok(None) };
    *object = latest;
    let grant = resolved.access.as_ref().and_then(|access| access.as_ref().ok());
    let mut known = Resolved {
        references: &resolved.references,
        salt: object.first_uid(),
        secret_paths: &object.status.secret_paths,
        ..Resolved::default()
    };
    if let (Ok(common), Some(grant)) = (&mut resolved.common, grant) {
        if model.capabilities().tags != Tagging::None {
            common.tags = grant
                .terms
                .default_tags
                .clone()
                .into_iter()
                .chain(std::mem::take(&mut common.tags))
                .collect();
        }
        if !object.status.setting_up {
            known.ignored.clone_from(&common.ignore_fields);
        }
        known.permissions_boundary = grant.terms.permissions_boundary.as_deref();
        if !common.suspend {
            (known.secrets, resolved.missing_secrets) =
                read_secrets(engine, &object.key.namespace, model.secrets(&written)).await;
        }
    }
    resolved.desired = resolved.common.clone().and_then(|common| {
        if let Some(why) = &object.unreadable_spec {
            return Err(why.clone());
        }
        let (status, desired) =
            (&object.status, |spec: &Value| desired(engine, model, object, spec, &common, &known));
        let carried = plan::with_carried_over(&model.capabilities(), &written, &common.ignore_fields, status);
        let mut whole = carried.unwrap_or_else(|| written.clone());
        let reverted = plan::add_reverted(&mut whole, || model.initial(&status.applied), &common, status);
        // An edit may rule out a field that was to be reverted, or all that was to be taken over.
        let without = |ruled_out: Option<&String>| {
            let mut spec = whole.clone();
            spec.as_object_mut()?.retain(|field, _| Some(field) != ruled_out);
            let reverted = reverted.iter().filter(|&field| Some(field) != ruled_out).cloned().collect();
            Some(Desired { reverted, ..desired(&spec).ok()? })
        };
        let mut choices = [None].into_iter().chain(reverted.iter().map(Some));
        let found = if whole == written { None } else { choices.find_map(without) };
        found.map_or_else(|| desired(&written), Ok)
    });
    resolved.secrets = known.secrets;
    Ok(Some(resolved))
}

/// What the cache says of the object at one moment, and its spec as it is written.
fn from_cache(engine: &Engine, store: &Store, object: &Object) -> (ResolvedSpec, Value) {
    let (key, written) = (&object.key, object.spec.unpack());
    let resolved = ResolvedSpec {
        common: api::parse_spec(&written).map(|it: CommonSpec| it.with_found_id(&object.status)),
        desired: Err(String::new()),
        access: store.access(&engine.config.options, object),
        references: store.references(key),
        secrets: SecretValues::new(),
        missing_secrets: Vec::new(),
        unsynced: store.unsynced.clone(),
        cycle: store.cycle(key),
        dependants: if may_delete(store, object) { store.dependants(object) } else { Vec::new() },
        moves: store.moves(&engine.config, object),
    };
    (resolved, written)
}

/// The objects that a pass goes by, apart from those that they refer to.
fn concerned(store: &Store, model: &dyn Model, object: &Object) -> Vec<Key> {
    let users = if may_delete(store, object) { store.keys_of_users(object) } else { Vec::new() };
    [vec![object.key.clone()], users, parts::keys_of_parents(store, model, object)].concat()
}

fn may_delete(store: &Store, object: &Object) -> bool {
    let common = store.entry(&object.key).and_then(|entry| entry.common.as_ref().ok());
    object.deleting
        || object.status.previous.is_some()
        || common.is_some_and(|it| it.replace_policy.is_some())
}

/// Also returns, for each that cannot be read, why.
pub async fn read_secrets(
    engine: &Engine,
    namespace: &str,
    sources: Vec<SecretKey>,
) -> (SecretValues, Vec<String>) {
    let (mut values, mut missing) = (BTreeMap::new(), Vec::new());
    for source in sources {
        match engine.ports.cluster.read_secret(namespace, &source).await {
            Ok(value) => drop(values.insert(source, value)),
            Err(why) => missing.push(format!("Secret/{} {why}", source.name)),
        }
    }
    (values, missing)
}

fn desired(
    engine: &Engine,
    model: &dyn Model,
    object: &Object,
    written: &Value,
    common: &CommonSpec,
    known: &Resolved<'_>,
) -> Result<Desired, String> {
    check_account_ids(written)?;
    let (spec, mut fields) = model.resolve(written, known)?;
    for path in &object.status.proven_fixed {
        fields.values.get_mut(path).into_iter().for_each(|field| field.fixed = true);
    }
    if model.capabilities().tags == Tagging::None && !common.tags.is_empty() {
        return Err(format!("spec.tags: {} takes no tags", model.name()));
    }
    let claims = match model.parent(&fields) {
        Some(parent) => parts::claims(&engine.store.lock(), object, &parent)?,
        None => Vec::new(),
    };
    if !common.ignore_fields.is_empty() {
        plan::check_ignored(&common.ignore_fields, &model.schema(), &fields)?;
    }
    check_kinds(engine.store.lock().kinds(), known.references, common)?;
    if common.tags.len() > MAX_TAGS {
        return Err(format!("spec.tags: with the Account's defaultTags there are more than {MAX_TAGS}"));
    }
    if fields.values.len() > MAX_PATHS {
        return Err(format!(
            "spec: it comes to {} fields and entries, and status has room for {MAX_PATHS}",
            fields.values.len()
        ));
    }
    // A resource keeps its default name through a move.
    let old = common.moved_from.as_ref().map(|old| old.key(&object.key));
    if old.as_ref() == Some(&object.key) {
        return Err("spec.movedFrom: it names this very object".to_owned());
    }
    let seed = NameSeed {
        cluster: &engine.config.options.cluster,
        key: old.as_ref().unwrap_or(&object.key),
        region: common.region.as_deref(),
    };
    let Names { name, is_default, spare } = model.names(written, &fields, &seed)?;
    Ok(Desired {
        spec,
        fields,
        name,
        name_is_default: is_default,
        spare_name: spare,
        reverted: Vec::new(),
        claims,
    })
}

pub fn check_kinds(
    kinds: &Registry<dyn Model>,
    references: &[ResolvedRef],
    common: &CommonSpec,
) -> Result<(), String> {
    let mut named = references.iter().map(|resolved| &resolved.reference.kind);
    if let Some(kind) = named.find(|kind| kinds.leaves_out(kind)) {
        return Err(format!(
            "spec refers to an object of kind {kind}, which the controller's --kinds leaves out"
        ));
    }
    match common.depends_on.iter().enumerate().find(|(_, other)| kinds.get(&other.kind).is_none()) {
        Some((index, other)) => {
            Err(format!("spec.dependsOn[{index}].kind: {}", explain_missing(&other.kind)))
        }
        None => Ok(()),
    }
}
