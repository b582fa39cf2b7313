//! The EC2 kinds.

mod common;
mod image;
mod instance;
mod launch_template;
mod security_group;
mod subnet;
mod vpc;

pub use instance::Instance;
pub use launch_template::LaunchTemplate;
pub use security_group::SecurityGroup;
pub use subnet::Subnet;
pub use vpc::Vpc;
