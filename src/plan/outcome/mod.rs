//! What a pass comes to, and how that is shown in conditions.

pub mod conditions;
pub mod decision;
pub mod draft;
pub mod step;
pub mod verdict;
