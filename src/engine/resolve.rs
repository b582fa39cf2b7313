//! An object's spec, parsed and with its references looked up in the cache.

use super::Engine;
use crate::{
    api::{self, CommonSpec, Key, Object},
    kinds::Model,
    plan::{self, Identity, Mention, Reference, Wanted},
};

pub(super) struct Resolved {
    pub common: Result<CommonSpec, String>,
    pub wanted: Result<Wanted, String>,
    pub references: Vec<Reference>,
    pub dependants: Vec<Key>,
}

pub(super) fn resolve(engine: &Engine, model: &dyn Model, object: &Object) -> Resolved {
    let (references, dependants) = {
        let store = engine.store.lock();
        let dependants = if object.deleting { store.dependants(&object.key) } else { Vec::new() };
        (store.references(&object.key), dependants)
    };
    let common: Result<CommonSpec, String> = api::parse_spec(&object.spec);
    let region = common.as_ref().ok().and_then(|common| common.region.as_deref());
    let wanted = wanted(&engine.config.settings.cluster, model, object, region, &references);
    Resolved { common, wanted, references, dependants }
}

fn wanted(
    cluster: &str,
    model: &dyn Model,
    object: &Object,
    region: Option<&str>,
    references: &[Reference],
) -> Result<Wanted, String> {
    let id_of = |mention: &Mention| {
        references.iter().find(|reference| reference.mention == *mention)?.target.as_ref()?.id.clone()
    };
    let (spec, fields) = model.resolve(&object.spec, &id_of)?;
    let name = match fields.value("name").and_then(|name| name.as_str()) {
        _ if model.info().identity == Identity::Id => None,
        Some(name) => Some(name.to_owned()),
        None => {
            let (_, written) = model.resolve(&object.spec, &|_| None)?;
            Some(plan::default_name(cluster, &object.key, region, &written))
        }
    };
    Ok(Wanted { spec, fields, name })
}
