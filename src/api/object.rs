//! A Kubernetes object of any of our kinds, reduced to what the controller needs.

use std::fmt;

use serde_json::Value;

use super::{FINALIZER, Status};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
}

impl Key {
    /// How a message about `other` names this object.
    pub fn seen_from(&self, other: &Key) -> String {
        if self.namespace == other.namespace {
            format!("{}/{}", self.kind, self.name)
        } else {
            self.to_string()
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.kind, self.namespace, self.name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub key: Key,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub deleting: bool,
    pub finalizers: Vec<String>,
    /// Left unparsed, so that one bad spec cannot stop a watch.
    pub spec: Value,
    pub status: Status,
    /// Why `status` could not be read. Such an object is left alone: its status may hold a token.
    pub unreadable_status: Option<String>,
}

impl Object {
    pub fn has_finalizer(&self) -> bool {
        self.finalizers.iter().any(|name| name == FINALIZER)
    }

    pub fn is_ready(&self) -> bool {
        self.status.observed_generation == self.generation && self.status.is_ready()
    }
}
