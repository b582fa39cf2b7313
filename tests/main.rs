//! The integration tests. They need the sandbox that `scripts/test` starts.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli;
mod conformance;
mod e2e;
mod harness;
mod kinds;
mod reference;
mod safety;
mod scale;
mod upgrades;
