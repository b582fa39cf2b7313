//! The kinds: for each, its spec, how to read it, and its calls.

mod arn_of;
mod autoscaling;
mod driver;
mod ec2;
mod events;
mod iam;
mod in_use;
mod kind;
mod members;
mod model;
mod s3;

pub use driver::{Driver, Listed, Survey, Surveyed};
pub use events::{Events, Named};
pub use kind::{Create, Kind, Link, Listing, Permissions, Query, Resource, TagEdit, Trimmed, Update};
pub use model::{Known, Model, Typed};

/// The registry. Everything that works on "all kinds" starts here.
pub const ALL: &[&dyn Driver] = &[
    &Typed(ec2::Vpc),
    &Typed(ec2::Subnet),
    &Typed(ec2::InternetGateway),
    &Typed(ec2::ElasticIp),
    &Typed(ec2::NatGateway),
    &Typed(ec2::RouteTable),
    &Typed(ec2::SecurityGroup),
    &Typed(ec2::VpcEndpoint),
    &Typed(ec2::KeyPair),
    &Typed(ec2::Instance),
    &Typed(ec2::Volume),
    &Typed(ec2::LaunchTemplate),
    &Typed(autoscaling::AutoScalingGroup),
    &Typed(s3::Bucket),
    &Typed(iam::IamPolicy),
    &Typed(iam::IamRole),
    &Typed(iam::InstanceProfile),
];

pub fn by_name(name: &str) -> Option<&'static dyn Driver> {
    ALL.iter().copied().find(|kind| kind.info().name == name)
}

/// Where a kind stands in the registry, which lists what others are built on first.
pub fn position(name: &str) -> Option<usize> {
    ALL.iter().position(|kind| kind.info().name == name)
}
