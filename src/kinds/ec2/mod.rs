//! The EC2 kinds.

mod common;
mod vpc;

pub use vpc::Vpc;
