//! Whether a resource is ours, and the tags and names that say so.

pub mod claim;
pub mod name;
pub mod tags;
