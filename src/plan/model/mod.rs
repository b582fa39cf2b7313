//! What the planner talks about: kinds, resources, references and failures. Types only.

pub mod failure;
pub mod resource;
