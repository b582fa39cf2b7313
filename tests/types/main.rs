//! The tests of generated kinds, against the sandbox's model of Cloud Control.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod accounts;
mod catalogue;
mod commands;
mod corpus;
mod crashes;
mod definitions;
mod failures;
#[path = "../harness/mod.rs"]
mod harness;
mod lifecycle;
mod listings;
mod moves;
mod ownership;
mod parts;
mod references;
mod replacements;
mod secrets;
mod support;
mod traffic;
