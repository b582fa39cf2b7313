//! When an object gets to work: permits and backoff.

pub mod backoff;
pub mod permits;
