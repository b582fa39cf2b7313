//! Holding up the delete of what AWS would let go while it is in use.

use crate::plan::{Failure, FailureClass};

const USERS_NAMED: usize = 5;

/// Holds up a delete before it has taken anything apart, naming what is in its way.
pub fn require_unused(lead: &str, users: &[String]) -> Result<(), Failure> {
    let named = users[..users.len().min(USERS_NAMED)].join(", ");
    let message = match users.len() {
        0 => return Ok(()),
        count if count <= USERS_NAMED => format!("{lead} {named}"),
        count => format!("{lead} {named} and {} more", count - USERS_NAMED),
    };
    Err(Failure::new(FailureClass::Busy, message))
}
