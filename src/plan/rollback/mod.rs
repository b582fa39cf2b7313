//! Undoing a change of several steps that AWS refuses half way, and not repeating it.

pub mod record;
pub mod resume;
pub mod undo;
