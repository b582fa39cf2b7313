//! What makes it safe to point Stayput at a production account. The record of calls is the witness.

mod accounts;
mod adoption;
mod boundaries;
mod credentials;
mod depends_on;
mod fights;
mod hold;
mod ignore_fields;
mod management;
mod outputs;
mod read_only;
mod replacement;
mod sharing;
mod stuck_deletions;
pub mod support;
mod suspend;
mod tags;
pub mod tenant;
