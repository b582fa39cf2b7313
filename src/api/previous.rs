//! The old resource, while a replacement is under way.

use std::{collections::BTreeMap, mem::swap};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::status::Status;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Previous {
    /// InUse until the new resource is usable, then Superseded, and Going once it is being deleted or released.
    pub stage: Stage,
    /// Its ID.
    pub id: Option<String>,
    /// Its ARN.
    pub arn: Option<String>,
    /// When it was bound.
    pub bound_at: Option<Timestamp>,
    /// Its region.
    pub region: Option<String>,
    /// What tells it from a later resource of the same name.
    #[serde(rename = "birthmark")]
    pub fingerprint: Option<String>,
    /// Whether it was adopted.
    pub adopted: bool,
    /// The token of the create that made it.
    pub client_token: Option<String>,
    /// The hashes of what was applied to it, by which an undone edit is recognised.
    pub applied: BTreeMap<String, String>,
    /// The IDs of the resources that it is built on.
    pub uses: Vec<String>,
    /// What AWS assigned to it.
    pub outputs: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Stage {
    #[default]
    InUse,
    Superseded,
    Going,
}

impl Status {
    /// Makes the previous resource the bound one, and the other way round.
    pub fn swap_with_previous(&mut self) {
        let previous = self.previous.get_or_insert_default();
        swap(&mut self.id, &mut previous.id);
        swap(&mut self.arn, &mut previous.arn);
        swap(&mut self.bound_at, &mut previous.bound_at);
        swap(&mut self.region, &mut previous.region);
        swap(&mut self.fingerprint, &mut previous.fingerprint);
        swap(&mut self.adopted, &mut previous.adopted);
        swap(&mut self.client_token, &mut previous.client_token);
        swap(&mut self.applied, &mut previous.applied);
        swap(&mut self.uses, &mut previous.uses);
        swap(&mut self.outputs, &mut previous.outputs);
    }

    pub fn stage(&self) -> Option<Stage> {
        self.previous.as_ref().map(|previous| previous.stage)
    }

    pub fn set_stage(&mut self, stage: Stage) {
        if let Some(previous) = &mut self.previous {
            previous.stage = stage;
        }
    }

    pub fn previous_id(&self) -> Option<&String> {
        self.previous.as_ref()?.id.as_ref()
    }

    /// The bound resource's ID and the previous one's.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.id.iter().chain(self.previous_id())
    }

    /// What either resource refers to.
    pub fn all_uses(&self) -> impl Iterator<Item = &String> {
        self.uses.iter().chain(self.previous.iter().flat_map(|previous| &previous.uses))
    }
}
