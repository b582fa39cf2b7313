//! Comparing a bound resource with its spec, and showing what differs.

pub mod compare;
pub mod hold;
pub mod report;
pub mod unasked;
