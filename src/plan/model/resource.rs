//! What the planner knows of a kind, and of a resource in AWS.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;

use crate::api::{
    IfMissing, Key, Tags,
    account::Role,
    ownership::{self, Binding},
};

#[derive(Clone, Copy, Debug)]
pub struct KindInfo {
    pub name: &'static str,
    pub plural: &'static str,
    /// What `kubectl explain` says of the kind.
    pub description: &'static str,
    pub identity: Identity,
    /// Whether its resources belong to no region.
    pub global: bool,
    /// Whether the create call has a `ClientToken`, so that it can be replayed.
    pub takes_token: bool,
    /// Whether it holds data, so that `deletionPolicy` defaults to `Retain`.
    pub holds_data: bool,
    /// The default of `ifMissing`.
    pub if_missing: IfMissing,
    /// The top-level fields that a delete has to take away first, and that are put back if it is refused.
    pub dismantles: &'static [&'static str],
    /// Whether all AWS accounts share one set of names.
    pub shares_names: bool,
    /// What AWS does not let a name start with.
    pub reserved_prefixes: &'static [&'static str],
}

impl KindInfo {
    /// What holds for most kinds.
    pub const USUAL: Self = Self {
        name: "",
        plural: "",
        description: "",
        identity: Identity::Id,
        global: false,
        takes_token: false,
        holds_data: false,
        if_missing: IfMissing::Recreate,
        dismantles: &[],
        shares_names: false,
        reserved_prefixes: &[],
    };
}

/// How AWS tells resources of a kind apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// By an ID that AWS generates and never reuses.
    Id,
    /// By such an ID, and each also has a unique name.
    IdAndName,
    /// By name alone. Anyone can reuse a name, so it proves nothing.
    Name,
}

/// One account in one region, and the way into it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    pub account: String,
    pub region: String,
    /// `None` for the controller's own credentials.
    pub role: Option<Role>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Life {
    /// Being made, and not usable yet.
    Starting,
    #[default]
    Live,
    /// On its way out, with no way back.
    Ending,
    /// Terminated, deleted or failed, though AWS still lists it.
    Ended,
}

/// A resource as AWS shows it, apart from its settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResourceMeta {
    pub id: String,
    pub arn: Option<String>,
    pub name: Option<String>,
    /// For `Identity::Name`: what a later resource of the same name would not share.
    pub fingerprint: Option<String>,
    /// Where the birthmark is a date that AWS moves: when the resource was really made.
    pub created_at: Option<Timestamp>,
    /// The name is held by another account or region, so nothing more can be read.
    pub foreign: bool,
    pub life: Life,
    /// Why it is not usable: what a live one is still waiting for, or why an ended one failed.
    pub unusable: Option<String>,
    /// A path whose latest change AWS accepted and then took back, and why it did.
    pub setback: Option<(&'static str, String)>,
    pub tags: Tags,
    pub outputs: BTreeMap<String, String>,
    /// The outputs that other objects act on. Status keeps their values through drift that is being undone.
    pub followed_outputs: &'static [&'static str],
}

impl ResourceMeta {
    pub fn is_alive(&self) -> bool {
        matches!(self.life, Life::Starting | Life::Live)
    }

    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }

    pub fn has_tags(&self, tags: &[(&str, &str)]) -> bool {
        tags.iter().all(|&(key, value)| self.tag(key) == Some(value))
    }

    pub fn token(&self) -> Option<&str> {
        self.tag(ownership::TOKEN)
    }

    pub fn binding(&self) -> Binding<'_> {
        Binding::read(self.tag(ownership::BINDING), &self.id)
    }

    /// Records something that AWS assigned, if it did.
    pub fn output(&mut self, name: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.outputs.insert(name.to_owned(), value.to_string());
        }
    }
}

/// A reference by name to another object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub kind: &'static str,
    pub name: String,
    pub namespace: Option<String>,
    pub need: RefKind,
    /// Whether the create call has to wait for it.
    pub at_create: bool,
}

/// What is wanted of the other object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefKind {
    Id,
    Arn,
    Ready,
}

impl Reference {
    pub fn key(&self, from: &Key) -> Key {
        let namespace = self.namespace.as_ref().unwrap_or(&from.namespace);
        Key { kind: self.kind, namespace: namespace.clone(), name: self.name.clone() }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(formatter, "{}/{namespace}/{}", self.kind, self.name),
            None => write!(formatter, "{}/{}", self.kind, self.name),
        }
    }
}
