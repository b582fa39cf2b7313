//! The real binary against a real API server. Results are asked of AWS, not taken from status.

mod bad_input;
mod bad_week;
mod crds;
mod deletion;
mod drift;
pub mod hand;
mod leaders;
mod main_job;
mod metrics;
mod outages;
mod ownership;
mod pacing;
mod process;
mod rebuild;
mod references;
mod rough_aws;
mod security_groups;
pub mod specs;
mod unresolved_creates;
