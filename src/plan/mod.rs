pub mod diff;
pub mod failure;
pub mod fields;
pub mod resource;
pub use diff::{Cause, Change};
pub use failure::{Failure, FailureClass};
pub use fields::Fields;
pub use resource::*;
