//! The kinds: for each, its spec, how to read it, and its calls.

mod arn_of;
mod driver;
mod events;
mod model;
mod native;

pub use driver::{Driver, Observed, PackedObserved, Scan};
pub use events::{Events, Named};
pub use model::{Model, Resolved, Typed};
pub use native::kind::{
    Create, Kind, LeftOut, Listing, Permissions, Query, RefSlot, Resource, TagEdit, Update,
};

/// The registry. Everything that works on "all kinds" starts here.
pub const ALL: &[&dyn Driver] = &[
    &Typed(native::ec2::Vpc),
    &Typed(native::ec2::Subnet),
    &Typed(native::ec2::InternetGateway),
    &Typed(native::ec2::ElasticIp),
    &Typed(native::ec2::NatGateway),
    &Typed(native::ec2::RouteTable),
    &Typed(native::ec2::SecurityGroup),
    &Typed(native::ec2::VpcEndpoint),
    &Typed(native::ec2::KeyPair),
    &Typed(native::ec2::Instance),
    &Typed(native::ec2::Volume),
    &Typed(native::ec2::LaunchTemplate),
    &Typed(native::autoscaling::AutoScalingGroup),
    &Typed(native::s3::Bucket),
    &Typed(native::iam::IamPolicy),
    &Typed(native::iam::IamRole),
    &Typed(native::iam::InstanceProfile),
];

pub fn by_name(name: &str) -> Option<&'static dyn Driver> {
    ALL.iter().copied().find(|kind| kind.info().name == name)
}

/// Where a kind stands in the registry, which lists what others are built on first.
pub fn position(name: &str) -> Option<usize> {
    ALL.iter().position(|kind| kind.info().name == name)
}
