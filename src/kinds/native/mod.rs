//! The kinds that are written by hand, on the SDK of each service.

mod autoscaling;
mod batches;
mod driver;
mod ec2;
mod iam;
mod in_use;
mod kind;
mod members;
mod model;
mod s3;

use std::sync::Arc;

use self::{kind::Kind, model::Native};
use super::{driver::Driver, registry::Registry};

/// Every native kind, each after those that it refers to.
pub fn registry() -> Registry {
    Registry::new(vec![
        erased::<ec2::Vpc>(),
        erased::<ec2::Subnet>(),
        erased::<ec2::InternetGateway>(),
        erased::<ec2::ElasticIp>(),
        erased::<ec2::NatGateway>(),
        erased::<ec2::RouteTable>(),
        erased::<ec2::SecurityGroup>(),
        erased::<ec2::VpcEndpoint>(),
        erased::<ec2::KeyPair>(),
        erased::<ec2::Instance>(),
        erased::<ec2::Volume>(),
        erased::<ec2::LaunchTemplate>(),
        erased::<autoscaling::AutoScalingGroup>(),
        erased::<s3::Bucket>(),
        erased::<iam::IamPolicy>(),
        erased::<iam::IamRole>(),
        erased::<iam::InstanceProfile>(),
    ])
}

fn erased<K: Kind>() -> Arc<dyn Driver> {
    Arc::new(Native::<K>::default())
}
