//! The S3 kinds.

mod bucket;
mod lookup;
mod public_access;
mod tags;

pub use bucket::Bucket;
