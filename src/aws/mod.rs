//! The way to AWS: credentials, clients per account and region, deadlines, paging and errors.

mod client;
mod error;
mod memo;
mod metrics;
mod policy;
mod session;
mod sign_in;

pub use client::Aws;
pub use error::{OrMissing, required};
pub use memo::Memo;
pub use metrics::CallMetrics;
pub use policy::{Policy, allow_for_new_principal};
pub use session::Sessions;
pub use sign_in::Caller;
