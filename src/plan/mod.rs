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
pub use account::{AccountInput, account_status};
pub use diff::{
    Cause, Change,
    fields::{self, Fields},
    ignore::check_ignored,
};
pub use input::{
    ConfigMap, Dependant, Desired, Input, Now, Observations, Options, Peer, ResourceRead,
    memory::{Actor, Answer, Memory},
};
pub use lifecycle::carry_over::with_carried_over;
pub use model::{
    capabilities::{Capabilities, IdSource, TokenLife},
    failure::{Failure, FailureClass},
    reference::{RefKind, Reference, ResolvedRef, Target},
    resource::{Life, ResourceMeta, Scope},
};
pub use outcome::{
    step::{Event, Lookup, Plan, Requeue, Step, Write},
    verdict::shorten,
};
pub use ownership::name::{default_name, without_reserved_prefix};
pub use planner::plan;
