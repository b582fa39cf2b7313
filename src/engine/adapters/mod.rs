//! The ports, on real Kubernetes and real AWS.

pub mod amazon;
pub mod batch;
pub mod kubernetes;
pub mod lease;
