//! How drift is noticed: sweeps and change events.

pub mod events;
pub mod orphans;
pub mod sweep;
