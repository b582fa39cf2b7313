//! `writeOutputsTo`: the ConfigMap from which applications learn what AWS assigned.

use std::{
    collections::BTreeMap,
    ops::ControlFlow::{Break, Continue},
};

use crate::{
    api::{Reason, Stage, Status},
    plan::{
        context::{Context, need},
        input::{Input, observations::ConfigMap},
        outcome::{
            decision::{Decision, Flow},
            step::{Lookup, Step},
        },
    },
};

/// Continues once the ConfigMap is up to date, and any that it had before is gone.
pub fn write(cx: &Context<'_>, status: &mut Status) -> Flow {
    // Applications move to a new resource when everything else does.
    if status.stage() == Some(Stage::InUse) {
        return Continue(());
    }
    let name = cx.common.write_outputs_to.as_ref().map(|target| &target.name);
    if let Some(old) = status.outputs_config_map.clone().filter(|old| Some(old) != name) {
        if let ConfigMap::Ours { version, .. } = config_map(cx.input, &old)? {
            return Break(Step::WriteOutputs { name: old, version: Some(version), data: None }.into());
        }
        status.outputs_config_map = None;
    }
    let Some(name) = name else { return Continue(()) };

    let (data, present) = (contents(status), config_map(cx.input, name)?);
    status.outputs_config_map = Some(name.clone());
    let version = match present {
        ConfigMap::Ours { data: present, .. } if present == data => return Continue(()),
        ConfigMap::Ours { version, .. } => Some(version),
        ConfigMap::Absent => None,
        ConfigMap::Foreign => {
            let message =
                format!("the ConfigMap {name} exists and is not this object's, so it is left alone");
            return Break(Decision::stall(Reason::OutputsConflict, message));
        }
    };
    Break(Step::WriteOutputs { name: name.clone(), version, data: Some(data) }.into())
}

fn contents(status: &Status) -> BTreeMap<String, String> {
    let identity = [
        ("id", &status.id),
        ("arn", &status.arn),
        ("accountId", &status.account_id),
        ("region", &status.region),
    ];
    let identity = identity.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.clone()?)));
    status.outputs.clone().into_iter().chain(identity).collect()
}

fn config_map(input: &Input<'_>, name: &str) -> Flow<ConfigMap> {
    need(input.observations.config_maps.get(name).cloned(), || Lookup::ConfigMap(name.to_owned()))
}
