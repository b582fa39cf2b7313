//! One file for each thing that can be due for a resource.

pub mod adopt;
pub mod carry_over;
pub mod create;
pub mod delete;
pub mod dismantle;
pub mod duplicates;
pub mod handover;
pub mod missing;
pub mod outputs;
pub mod replace;
pub mod update;
