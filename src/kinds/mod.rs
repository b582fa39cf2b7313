//! The kinds: for each, its spec, how to read it, and its calls.

mod arn_of;
mod driver;
mod events;
mod model;
pub mod native;
mod registry;
mod resource;

pub use driver::{Driver, Permissions, Scan};
pub use events::{Events, Named};
pub use model::{Model, Resolved};
pub use registry::Registry;
pub use resource::{Create, Observed, PackedObserved, Resource, Update, UpdateInput};
