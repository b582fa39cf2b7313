//! A virtual private cloud.

use aws_sdk_ec2::types::{self as sdk, AttributeBooleanValue, ResourceType, VpcAttributeName, VpcState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common;
use crate::{
    api::{IfMissing, Ipv4Cidr},
    aws::{Aws, required},
    kinds::{Create, Kind, Permissions, Query, Resource, TagEdit, Update},
    plan::{Failure, Fields, Identity, KindInfo, Life},
};

pub struct Vpc;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VpcSpec {
    /// The primary IPv4 range, from /16 to /28. Fixed.
    cidr_block: Ipv4Cidr,
    /// Whether the VPC's own DNS resolver answers.
    enable_dns_support: Option<bool>,
    /// Whether instances get DNS host names. Needs DNS support.
    enable_dns_hostnames: Option<bool>,
}

impl Kind for Vpc {
    type Spec = VpcSpec;

    const INFO: KindInfo = KindInfo {
        name: "Vpc",
        plural: "vpcs",
        description: "A virtual private cloud.",
        identity: Identity::Id,
        global: false,
        takes_token: false,
        holds_data: false,
        if_missing: IfMissing::Recreate,
    };

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeVpcs", "ec2:DescribeVpcAttribute"],
        write: &[
            "ec2:CreateVpc",
            "ec2:ModifyVpcAttribute",
            "ec2:DeleteVpc",
            "ec2:CreateTags",
            "ec2:DeleteTags",
        ],
    };

    fn fields(spec: &VpcSpec, fields: &mut Fields) {
        fields.set("cidrBlock", spec.cidr_block).fixed();
        fields.set("enableDnsSupport", spec.enable_dns_support);
        fields.set("enableDnsHostnames", spec.enable_dns_hostnames);
    }

    async fn list(aws: &Aws, query: Query<'_>) -> Result<Vec<Resource<VpcSpec>>, Failure> {
        let call = aws.ec2.describe_vpcs().set_filters(common::filters(query, "vpc-id"));
        let page = |token| call.clone().max_results(common::PAGE_SIZE).set_next_token(token).send();
        let vpcs = aws.read_pages("ec2:DescribeVpcs", page, |page| (page.vpcs, page.next_token)).await?;
        vpcs.iter().map(|vpc| resource(aws, vpc)).collect()
    }

    async fn inspect(
        aws: &Aws,
        vpc: &mut Resource<VpcSpec>,
        wanted: Option<&VpcSpec>,
    ) -> Result<(), Failure> {
        let read = |name| {
            let call = aws.ec2.describe_vpc_attribute().vpc_id(&vpc.found.id).attribute(name);
            aws.read("ec2:DescribeVpcAttribute", call.send())
        };
        if wanted.is_none_or(|wanted| wanted.enable_dns_support.is_some()) {
            let attribute = read(VpcAttributeName::EnableDnsSupport).await?.enable_dns_support;
            vpc.spec.enable_dns_support = attribute.and_then(|attribute| attribute.value);
        }
        if wanted.is_none_or(|wanted| wanted.enable_dns_hostnames.is_some()) {
            let attribute = read(VpcAttributeName::EnableDnsHostnames).await?.enable_dns_hostnames;
            vpc.spec.enable_dns_hostnames = attribute.and_then(|attribute| attribute.value);
        }
        Ok(())
    }

    async fn create(aws: &Aws, create: Create<'_, VpcSpec>) -> Result<String, Failure> {
        let call = aws
            .ec2
            .create_vpc()
            .cidr_block(create.spec.cidr_block)
            .tag_specifications(common::tag_specification(ResourceType::Vpc, create.tags));
        let created = aws.write("ec2:CreateVpc", call.send()).await?;
        required(created.vpc.and_then(|vpc| vpc.vpc_id), "the VPC's ID")
    }

    async fn update(aws: &Aws, update: Update<'_, VpcSpec>) -> Result<(), Failure> {
        // A batch is one top-level field, which suits AWS's one attribute per call.
        let changed = |field, value| {
            update.touches(field).then(|| AttributeBooleanValue::builder().set_value(value).build())
        };
        let call = aws
            .ec2
            .modify_vpc_attribute()
            .vpc_id(update.id())
            .set_enable_dns_support(changed("enableDnsSupport", update.wanted.enable_dns_support))
            .set_enable_dns_hostnames(changed("enableDnsHostnames", update.wanted.enable_dns_hostnames));
        aws.write("ec2:ModifyVpcAttribute", call.send()).await.map(drop)
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&VpcSpec>) -> Result<(), Failure> {
        aws.write("ec2:DeleteVpc", aws.ec2.delete_vpc().vpc_id(id).send()).await.map(drop)
    }
}

fn resource(aws: &Aws, vpc: &sdk::Vpc) -> Result<Resource<VpcSpec>, Failure> {
    let mut found = common::found(aws, &ResourceType::Vpc, vpc.vpc_id(), vpc.tags())?;
    if vpc.state() == Some(&VpcState::Pending) {
        found.life = Life::Starting;
    }
    let spec = VpcSpec {
        cidr_block: required(vpc.cidr_block().and_then(|cidr| cidr.parse().ok()), "the VPC's CIDR block")?,
        enable_dns_support: None,
        enable_dns_hostnames: None,
    };
    Ok(Resource::new(found, spec))
}
