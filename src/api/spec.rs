//! The spec fields that every kind has.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

pub type Tags = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommonSpec {
    /// The AWS region. Default: the controller's own. Fixed once the resource exists.
    #[schemars(length(max = 40), pattern(r"^[a-z]+(-[a-z]+)+-[0-9]+$"))]
    pub region: Option<String>,
    /// Tags to keep on the resource. One that leaves this map is removed; other people's tags are left alone.
    #[serde(default, skip_serializing_if = "Tags::is_empty")]
    #[schemars(schema_with = "tags_schema")]
    pub tags: Tags,
    /// Whether deleting this object deletes the resource. Default: Retain for kinds that hold data and for anything adopted, otherwise the controller's --default-deletion-policy.
    pub deletion_policy: Option<DeletionPolicy>,
    /// What to do when the resource was deleted behind Stayput's back. Default: Recreate, but Stall for anything adopted.
    pub if_missing: Option<IfMissing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum DeletionPolicy {
    Delete,
    Retain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum IfMissing {
    Recreate,
    Stall,
}

/// Reads `T`'s part of a spec. An error names the field.
pub fn parse_spec<T: DeserializeOwned>(spec: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(spec).map_err(|error| match error.path().iter().next() {
        Some(_) => format!("spec.{}: {}", error.path(), error.inner()),
        None => format!("spec: {}", error.inner()),
    })
}

fn tags_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        // AWS allows 50: four say whose the resource is, and one is kept free for a hold.
        "maxProperties": 45,
        "additionalProperties": {"type": "string", "maxLength": 256},
        "x-kubernetes-validations": [
            {
                "rule": "self.all(key, !key.lowerAscii().startsWith('aws:') && !key.lowerAscii().startsWith('stayput:'))",
                "message": "tag keys that start with aws: or stayput: are reserved",
            },
            {
                "rule": "self.all(key, size(key) >= 1 && size(key) <= 128)",
                "message": "tag keys must have 1 to 128 characters",
            },
        ],
    })
}
