//! A user's tags, and what AWS allows in them.

use std::collections::BTreeMap;

use schemars::{Schema, SchemaGenerator, json_schema};

pub type Tags = BTreeMap<String, String>;

/// AWS allows 50: four say whose the resource is, and one is kept free for a hold.
pub const MAX_TAGS: usize = 45;

pub(super) fn tags_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "maxProperties": MAX_TAGS,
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
