//! The diff, and the choice of the next step. Pure: no I/O, no clock, no randomness.

mod converge;
mod create;
mod delete;
pub mod diff;
mod drift;
mod facts;
mod failure;
pub mod fields;
mod memory;
mod name;
mod planner;
mod proof;
mod resource;
mod step;
mod strays;
mod verdict;

pub use diff::{Cause, Change};
pub use facts::{Facts, Now, Reference, Seen, Settings, Target, Wanted};
pub use failure::{Failure, FailureClass};
pub use fields::Fields;
pub use memory::{Answer, Memory};
pub use name::default_name;
pub use planner::plan;
pub use resource::{Found, Identity, KindInfo, Life, Mention, Scope};
pub use step::{Event, Lookup, Plan, Step, Wake, Write};
pub use verdict::shorten;
