//! A range of a VPC's addresses, in one availability zone.

use aws_sdk_ec2::types::{self as sdk, AttributeBooleanValue, ResourceType, SubnetState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common;
use crate::{
    api::{IfMissing, Ipv4Cidr, Ref},
    aws::{Aws, required},
    kinds::{Create, Kind, Link, Permissions, Query, Resource, TagEdit, Update},
    plan::{Failure, Fields, Identity, KindInfo, Life},
};

pub struct Subnet;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SubnetSpec {
    /// The VPC that the subnet lies in. Fixed.
    vpc: Ref,
    /// The IPv4 range, from /16 to /28 and within the VPC's. Fixed.
    cidr_block: Ipv4Cidr,
    /// The zone's name, such as eu-west-1a. Default: AWS chooses. Fixed.
    #[schemars(length(min = 1, max = 64))]
    availability_zone: Option<String>,
    /// Whether instances launched here get a public IPv4 address.
    map_public_ip_on_launch: Option<bool>,
}

impl Kind for Subnet {
    type Spec = SubnetSpec;

    const INFO: KindInfo = KindInfo {
        name: "Subnet",
        plural: "subnets",
        description: "A range of a VPC's addresses, in one availability zone.",
        identity: Identity::Id,
        global: false,
        takes_token: false,
        holds_data: false,
        if_missing: IfMissing::Recreate,
    };

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeSubnets"],
        write: &[
            "ec2:CreateSubnet",
            "ec2:ModifySubnetAttribute",
            "ec2:DeleteSubnet",
            "ec2:CreateTags",
            "ec2:DeleteTags",
        ],
    };

    fn fields(spec: &SubnetSpec, fields: &mut Fields) {
        fields.reference("vpc", &spec.vpc).fixed();
        fields.set("cidrBlock", spec.cidr_block).fixed();
        fields.set("availabilityZone", &spec.availability_zone).fixed();
        fields.set("mapPublicIpOnLaunch", spec.map_public_ip_on_launch);
    }

    fn links(spec: &mut SubnetSpec) -> Vec<Link<'_>> {
        vec![Link::at_create("Vpc", &mut spec.vpc)]
    }

    async fn list(aws: &Aws, query: Query<'_>) -> Result<Vec<Resource<SubnetSpec>>, Failure> {
        let call = aws.ec2.describe_subnets().set_filters(common::filters(query, "subnet-id"));
        let page = |token| call.clone().max_results(common::PAGE_SIZE).set_next_token(token).send();
        let subnets =
            aws.read_pages("ec2:DescribeSubnets", page, |page| (page.subnets, page.next_token)).await?;
        subnets.iter().map(|subnet| resource(aws, subnet)).collect()
    }

    async fn create(aws: &Aws, create: Create<'_, SubnetSpec>) -> Result<String, Failure> {
        let call = aws
            .ec2
            .create_subnet()
            .vpc_id(create.spec.vpc.as_str())
            .cidr_block(create.spec.cidr_block)
            .set_availability_zone(create.spec.availability_zone.clone())
            .tag_specifications(common::tag_specification(ResourceType::Subnet, create.tags));
        let created = aws.write("ec2:CreateSubnet", call.send()).await?;
        required(created.subnet.and_then(|subnet| subnet.subnet_id), "the subnet's ID")
    }

    async fn update(aws: &Aws, update: Update<'_, SubnetSpec>) -> Result<(), Failure> {
        let value = AttributeBooleanValue::builder().set_value(update.wanted.map_public_ip_on_launch).build();
        let call = aws.ec2.modify_subnet_attribute().subnet_id(update.id()).map_public_ip_on_launch(value);
        aws.write("ec2:ModifySubnetAttribute", call.send()).await.map(drop)
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&SubnetSpec>) -> Result<(), Failure> {
        aws.write("ec2:DeleteSubnet", aws.ec2.delete_subnet().subnet_id(id).send()).await.map(drop)
    }
}

fn resource(aws: &Aws, subnet: &sdk::Subnet) -> Result<Resource<SubnetSpec>, Failure> {
    let mut found = common::found(aws, &ResourceType::Subnet, subnet.subnet_id(), subnet.tags())?;
    if subnet.state() == Some(&SubnetState::Pending) {
        found.life = Life::Starting;
    }
    found.output("availabilityZone", subnet.availability_zone());
    found.output("availabilityZoneId", subnet.availability_zone_id());
    let spec = SubnetSpec {
        vpc: Ref::to_id(required(subnet.vpc_id(), "the subnet's VPC")?),
        cidr_block: required(
            subnet.cidr_block().and_then(|cidr| cidr.parse().ok()),
            "the subnet's IPv4 CIDR block",
        )?,
        availability_zone: subnet.availability_zone.clone(),
        map_public_ip_on_launch: subnet.map_public_ip_on_launch,
    };
    Ok(Resource::new(found, spec))
}
