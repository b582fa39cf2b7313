//! The kinds that are written by hand, on the SDK of each service.

pub mod autoscaling;
pub mod ec2;
pub mod iam;
pub mod in_use;
pub mod kind;
pub mod members;
pub mod s3;
