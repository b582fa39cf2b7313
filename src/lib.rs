//! The code behind the `stayput` binary. This library is internal: any release may change it.
//!
//! Imports run one way: `cli` → `engine` → `kinds` → `aws`, with `plan` and `api` under all of them.

pub mod api;
pub mod aws;
pub mod cli;
pub mod engine;
pub mod kinds;
pub mod plan;
