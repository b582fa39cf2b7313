//! A resource that status holds: the bound one, or the one that it replaces.

use jiff::Timestamp;

use crate::api::Status;

#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub id: String,
    pub bound_at: Option<Timestamp>,
    pub region: Option<String>,
    pub fingerprint: Option<String>,
    pub adopted: bool,
    /// The token of the create that made it.
    pub token: Option<String>,
    pub is_previous: bool,
}

impl Bound {
    pub fn current(status: &Status) -> Option<Self> {
        Some(Self {
            id: status.id.clone()?,
            bound_at: status.bound_at,
            region: status.region.clone(),
            fingerprint: status.fingerprint.clone(),
            adopted: status.adopted,
            token: status.client_token.clone(),
            is_previous: false,
        })
    }

    pub fn previous(status: &Status) -> Option<Self> {
        let previous = status.previous.as_ref()?;
        Some(Self {
            id: previous.id.clone()?,
            bound_at: previous.bound_at,
            region: previous.region.clone(),
            fingerprint: previous.fingerprint.clone(),
            adopted: previous.adopted,
            token: previous.client_token.clone(),
            is_previous: true,
        })
    }
}
