//! All that the planner may know of a kind.

use crate::api::IfMissing;

#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub id: IdSource,
    /// Whether a later resource can get the same ID. The ID alone is then no proof of ownership.
    pub id_reusable: bool,
    /// Whether each resource has a name that is unique in its scope.
    pub named: bool,
    pub token: TokenLife,
    /// Whether its resources belong to no region.
    pub global: bool,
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

/// Who picks a resource's ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdSource {
    Aws,
    /// The name is the ID.
    Caller,
}

/// How long AWS remembers a create's client token, which is how long the create can be replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenLife {
    /// The call takes no token.
    None,
    Unlimited,
}

impl Capabilities {
    /// For a kind whose IDs AWS generates and never reuses.
    pub const GENERATED_ID: Self = Self {
        id: IdSource::Aws,
        id_reusable: false,
        named: false,
        token: TokenLife::None,
        global: false,
        holds_data: false,
        if_missing: IfMissing::Recreate,
        dismantles: &[],
        shares_names: false,
        reserved_prefixes: &[],
    };

    /// For a kind that goes by name alone, which anyone can reuse.
    pub const NAME_AS_ID: Self =
        Self { id: IdSource::Caller, id_reusable: true, named: true, ..Self::GENERATED_ID };
}
