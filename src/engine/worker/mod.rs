//! The long-lived task of each object.

pub mod account;
pub mod contention;
pub mod debounce;
pub mod resource;
