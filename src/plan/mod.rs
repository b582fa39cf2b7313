//! The diff, and the choice of the next step. Pure: no I/O, no clock, no randomness.

mod access;
mod account;
pub mod diff;
mod drift;
mod input;
mod lifecycle;
mod model;
mod outcome;
mod ownership;
mod planner;
mod references;
mod refresh_request;
mod rollback;

pub use access::{Account, Grant, Refusal, access};
pub use account::{AccountFacts, account_status};
pub use diff::{
    Cause, Change,
    fields::{self, Fields},
    ignore::check_ignored,
};
pub use input::{
    ConfigMap, Dependant, Facts, Now, Peer, Read, Reference, Seen, Settings, Target, Wanted,
    memory::{Answer, Memory, Suspect},
};
pub use lifecycle::carry_over::with_carried_over;
pub use model::{
    failure::{Failure, FailureClass},
    resource::{Found, Identity, KindInfo, Life, Mention, Need, Scope},
};
pub use outcome::{
    step::{Event, Lookup, Plan, Step, Wake, Write},
    verdict::shorten,
};
pub use ownership::name::{default_name, without_reserved_prefix};
pub use planner::plan;
