//! The IAM kinds. The ID of each is its name.

mod common;
mod instance_profile;
mod managed_policy;
mod role;

pub use instance_profile::InstanceProfile;
pub use managed_policy::IamPolicy;
pub use role::IamRole;
