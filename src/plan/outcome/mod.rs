//! What a plan comes to, and how that is shown in conditions.

pub mod conditions;
pub mod step;
pub mod verdict;
