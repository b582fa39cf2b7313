//! The kinds: for each, its spec, how to read it, and its calls.

mod driver;
mod events;
pub mod generated;
mod missing;
mod model;
pub mod native;
mod packed;
mod references;
mod registry;
mod resource;
mod target_group;

pub use driver::{Actions, Driver, OwnerQuery, Permissions, Scan};
pub use events::{Events, Named, handles};
pub use missing::{closest, explain_missing, install_command};
pub use model::{Model, NameSeed, Names, Parent, Resolved, Share};
pub use packed::PackedObserved;
pub use registry::{Registry, SharedRegistry};
pub use resource::{Create, Observed, Proposal, Resource, Update, UpdateInput};
