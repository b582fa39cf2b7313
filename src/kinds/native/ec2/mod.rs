//! The EC2 kinds.

mod blockers;
mod common;
mod describe;
mod elastic_ip;
mod image;
mod instance;
mod internet_gateway;
mod key_pair;
mod launch;
mod launch_template;
mod modify_volume;
mod nat_gateway;
mod quota;
mod route_table;
mod security_group;
mod subnet;
mod volume;
mod vpc;
mod vpc_endpoint;

pub use elastic_ip::ElasticIp;
pub use instance::Instance;
pub use internet_gateway::InternetGateway;
pub use key_pair::KeyPair;
pub use launch_template::LaunchTemplate;
pub use nat_gateway::NatGateway;
pub use route_table::RouteTable;
pub use security_group::SecurityGroup;
pub use subnet::Subnet;
pub use volume::Volume;
pub use vpc::Vpc;
pub use vpc_endpoint::VpcEndpoint;
