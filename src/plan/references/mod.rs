//! The order among objects.

pub mod wait;
