//! `writeOutputsTo`: the ConfigMap from which applications learn what AWS assigned.

use std::ops::ControlFlow::{Break, Continue};

use crate::{
    api::Stage,
    plan::{
        input::ConfigMap,
        outcome::{
            step::{Lookup, Step},
            verdict::Reason,
        },
        planner::{Flow, Planner, need},
    },
};

impl Planner<'_> {
    pub fn write_outputs(&mut self) -> Flow {
        // Applications move to a new resource when everything else does.
        if self.status.stage() == Some(Stage::InUse) {
            return Continue(());
        }
        let desired = self.common()?.write_outputs_to.as_ref().map(|target| &target.name);
        if let Some(old) = self.status.outputs_config_map.clone().filter(|old| Some(old) != desired) {
            if let ConfigMap::Ours { version, .. } = self.config_map(&old)? {
                return Break(Step::WriteOutputs { name: old, version: Some(version), data: None });
            }
            self.status.outputs_config_map = None;
        }
        let Some(name) = desired else { return Continue(()) };

        let status = &self.status;
        let mut data = status.outputs.clone();
        let identity = [
            ("id", &status.id),
            ("arn", &status.arn),
            ("accountId", &status.account_id),
            ("region", &status.region),
        ];
        data.extend(identity.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.clone()?))));
        let present = self.config_map(name)?;
        self.status.outputs_config_map = Some(name.clone());
        let version = match present {
            ConfigMap::Ours { data: present, .. } if present == data => return Continue(()),
            ConfigMap::Ours { version, .. } => Some(version),
            ConfigMap::Absent => None,
            ConfigMap::Foreign => {
                let message =
                    format!("the ConfigMap {name} exists and is not this object's, so it is left alone");
                return Break(self.stall(Reason::OutputsConflict, message));
            }
        };
        Break(Step::WriteOutputs { name: name.clone(), version, data: Some(data) })
    }

    fn config_map(&self, name: &str) -> Flow<ConfigMap> {
        need(self.input.observations.config_maps.get(name).cloned(), || Lookup::ConfigMap(name.to_owned()))
    }
}
