//! What every kind in the registry has to pass. A kind brings `examples/kinds/<kind>.yaml`, whose
//! last document is the subject, and `examples/kinds/edits/<kind>.yaml`, a merge patch for it.
//!
//! `STAYPUT_TEST_KINDS=Vpc,Bucket` narrows a run to those kinds.

mod audit;
mod commands;
mod crash;
mod drift;
mod events;
mod example;
pub mod hand;
mod lifecycle;
mod refusal;
mod registry;
mod stage;
