//! The S3 kinds.

mod bucket;
mod contents;
mod lookup;
mod settings;
mod spec;
mod tags;
mod update;

pub use bucket::Bucket;
