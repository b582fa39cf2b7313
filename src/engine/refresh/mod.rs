//! How drift is noticed: sweeps and change events.

mod access;
pub mod events;
mod members;
pub mod orphans;
pub mod schedule;
pub mod sweep;
