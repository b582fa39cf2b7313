//! A virtual private cloud.

mod default_group;
pub(super) mod ranges;

use aws_sdk_ec2::types::{self as sdk, ResourceType, VpcAttributeName, VpcState, VpcTenancy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{blockers, common, describe};
use crate::{
    api::{AppliedByPath, Ipv4Cidr},
    aws::{Aws, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Emit, Kind, KindInfo, LeftOut, Query, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, Fields, Life, diff::fields::top_level},
};

const SECONDARY: &str = "secondaryCidrBlocks";
const IPV6: &str = "amazonProvidedIpv6CidrBlock";
const TENANCY: &str = "instanceTenancy";
const DNS_SUPPORT: &str = "enableDnsSupport";
const DNS_HOSTNAMES: &str = "enableDnsHostnames";
const USAGE_METRICS: &str = "enableNetworkAddressUsageMetrics";
const RESTRICT: &str = "restrictDefaultSecurityGroup";

pub struct Vpc;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VpcSpec {
    /// The primary IPv4 range, from /16 to /28. Fixed.
    cidr_block: Ipv4Cidr,
    /// Further IPv4 ranges. Any other is removed, which AWS refuses while a subnet lies in it.
    #[schemars(length(max = 50))]
    secondary_cidr_blocks: Option<Vec<Ipv4Cidr>>,
    /// Whether the VPC has an IPv6 /56 from Amazon's pool. It shows as the output ipv6CidrBlock.
    amazon_provided_ipv6_cidr_block: Option<bool>,
    /// With dedicated, every instance runs on hardware of its own. It changes in place only to default.
    instance_tenancy: Option<Tenancy>,
    /// Whether the VPC's own DNS resolver answers.
    enable_dns_support: Option<bool>,
    /// Whether instances get DNS host names. Needs DNS support.
    enable_dns_hostnames: Option<bool>,
    /// Whether CloudWatch gets the VPC's Network Address Usage metrics.
    #[serde(skip_serializing_if = "Option::is_none")]
    enable_network_address_usage_metrics: Option<bool>,
    /// With true, every rule of the VPC's default security group is revoked; with false, a group that has none gets AWS's default rules back.
    #[serde(skip_serializing_if = "Option::is_none")]
    restrict_default_security_group: Option<bool>,
    /// Set on what was read from AWS: dedicated tenancy is fixed as a goal, not as a starting point.
    #[serde(skip)]
    is_present: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Tenancy {
    Default,
    Dedicated,
}

impl Kind for Vpc {
    type Spec = VpcSpec;

    const INFO: KindInfo = KindInfo { name: "Vpc", plural: "vpcs", description: "A virtual private cloud." };

    const CAPABILITIES: Capabilities = Capabilities::GENERATED_ID;

    const OUTPUTS: &'static [(&'static str, &'static str)] =
        &[("ipv6CidrBlock", "Its IPv6 range from Amazon's pool, if it has one.")];

    const EVENTS: Events = Events::of(
        "ec2",
        &["DeleteVpc", "ModifyVpcAttribute", "ModifyVpcTenancy", "*VpcCidrBlock"],
        &["vpcId"],
    );

    const PERMISSIONS: Permissions = Permissions {
        read: &[
            "ec2:DescribeVpcs",
            "ec2:DescribeVpcAttribute",
            "ec2:DescribeInternetGateways",
            "ec2:DescribeNatGateways",
            "ec2:DescribeRouteTables",
            "ec2:DescribeSecurityGroups",
            "ec2:DescribeSubnets",
            "ec2:DescribeVpcEndpoints",
        ],
        write: &[
            "ec2:CreateVpc",
            "ec2:AssociateVpcCidrBlock",
            "ec2:DisassociateVpcCidrBlock",
            "ec2:ModifyVpcAttribute",
            "ec2:ModifyVpcTenancy",
            "ec2:AuthorizeSecurityGroupEgress",
            "ec2:AuthorizeSecurityGroupIngress",
            "ec2:RevokeSecurityGroupEgress",
            "ec2:RevokeSecurityGroupIngress",
            "ec2:DeleteVpc",
            "ec2:CreateTags",
            "ec2:DeleteTags",
        ],
    };

    fn fields(spec: &VpcSpec, fields: &mut Fields) {
        fields.set("cidrBlock", spec.cidr_block).fixed();
        if let Some(blocks) = &spec.secondary_cidr_blocks {
            fields.list(SECONDARY);
            for block in blocks {
                fields.entry(SECONDARY, &block.to_string(), true).rolled_back_with(SECONDARY);
            }
        }
        fields.set(IPV6, spec.amazon_provided_ipv6_cidr_block);
        let tenancy = fields.set(TENANCY, spec.instance_tenancy);
        if spec.instance_tenancy == Some(Tenancy::Dedicated) && !spec.is_present {
            tenancy.fixed();
        }
        fields.set(DNS_SUPPORT, spec.enable_dns_support);
        fields.set(DNS_HOSTNAMES, spec.enable_dns_hostnames);
        fields.set(USAGE_METRICS, spec.enable_network_address_usage_metrics).set_after_create();
        let restricts = spec.restrict_default_security_group;
        let restriction = fields.set(RESTRICT, restricts).limits(restricts == Some(true)).set_after_create();
        if restricts == Some(false) {
            restriction.rolled_back_with(RESTRICT);
        }
    }

    fn initial(_: &AppliedByPath) -> Value {
        json!({SECONDARY: []})
    }

    fn check(spec: &VpcSpec) -> Result<(), String> {
        if spec.secondary_cidr_blocks.iter().flatten().any(|block| *block == spec.cidr_block) {
            return Err(format!("{SECONDARY}: {} is the primary range", spec.cidr_block));
        }
        Ok(())
    }

    fn portable(vpc: &mut Resource<VpcSpec>, wanted: &VpcSpec) -> Vec<&'static str> {
        // Host names need DNS support, so the two are taken over together or not at all.
        let is_open = wanted.enable_dns_support.is_none() && wanted.enable_dns_hostnames.is_none();
        let portable = [
            (DNS_SUPPORT, is_open),
            (DNS_HOSTNAMES, is_open),
            (USAGE_METRICS, vpc.spec.enable_network_address_usage_metrics == Some(true)),
            (RESTRICT, vpc.spec.restrict_default_security_group == Some(true)),
        ];
        portable.into_iter().filter_map(|(field, is_taken)| is_taken.then_some(field)).collect()
    }

    /// With false in a manifest, Stayput would open a group again that someone has closed.
    fn for_import(vpc: &mut Resource<VpcSpec>) -> LeftOut {
        vpc.spec.restrict_default_security_group.take_if(|restricts| !*restricts);
        Ok(Vec::new())
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, VpcSpec>) -> Result<(), Failure> {
        let filters = common::filters(query, "vpc-id");
        describe::each::vpcs(aws, filters, |vpc| emit(resource(aws, &vpc)?)).await
    }

    async fn inspect(
        aws: &Aws,
        vpc: &mut Resource<VpcSpec>,
        wanted: Option<&VpcSpec>,
    ) -> Result<(), Failure> {
        vpc.spec.is_present = true;
        let read = |name| {
            let call = aws.ec2.describe_vpc_attribute().vpc_id(&vpc.meta.id).attribute(name);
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
        if wanted.is_none_or(|wanted| wanted.enable_network_address_usage_metrics.is_some()) {
            let answer = read(VpcAttributeName::EnableNetworkAddressUsageMetrics).await?;
            let attribute = answer.enable_network_address_usage_metrics;
            vpc.spec.enable_network_address_usage_metrics = attribute.and_then(|attribute| attribute.value);
        }
        if wanted.is_none_or(|wanted| wanted.restrict_default_security_group.is_some()) {
            vpc.spec.restrict_default_security_group =
                default_group::is_restricted(aws, &vpc.meta.id).await?;
        }
        Ok(())
    }

    async fn create(aws: &Aws, create: Create<'_, VpcSpec>) -> Result<String, Failure> {
        let is_dedicated = create.spec.instance_tenancy == Some(Tenancy::Dedicated);
        let call = aws
            .ec2
            .create_vpc()
            .cidr_block(create.spec.cidr_block)
            .set_amazon_provided_ipv6_cidr_block(create.spec.amazon_provided_ipv6_cidr_block)
            .set_instance_tenancy(is_dedicated.then_some(sdk::Tenancy::Dedicated))
            .tag_specifications(common::tag_specification(ResourceType::Vpc, create.tags));
        let created = aws.write("ec2:CreateVpc", call.send()).await?;
        required(created.vpc.and_then(|vpc| vpc.vpc_id), "the VPC's ID")
    }

    fn batch(path: &str) -> &str {
        if path == DNS_HOSTNAMES { DNS_SUPPORT } else { top_level(path) }
    }

    async fn update(aws: &Aws, update: Update<'_, VpcSpec>) -> Result<(), Failure> {
        let id = update.id();
        if update.touches(SECONDARY) {
            ranges::change_secondary(aws, id, common::entry_changes(&update, SECONDARY)).await?;
        }
        if let Some(is_wanted) =
            update.wanted.amazon_provided_ipv6_cidr_block.filter(|_| update.touches(IPV6))
        {
            ranges::change_amazon_ipv6(aws, id, is_wanted).await?;
        }
        if update.touches(TENANCY) {
            let call = aws.ec2.modify_vpc_tenancy().vpc_id(id).instance_tenancy(VpcTenancy::Default);
            aws.write("ec2:ModifyVpcTenancy", call.send()).await?;
        }
        if let Some(on) =
            update.wanted.enable_network_address_usage_metrics.filter(|_| update.touches(USAGE_METRICS))
        {
            let call = aws.ec2.modify_vpc_attribute().vpc_id(id);
            let call = call.enable_network_address_usage_metrics(common::flag(on));
            aws.write("ec2:ModifyVpcAttribute", call.send()).await?;
        }
        match update.change(RESTRICT).and_then(|change| change.desired.as_ref()?.as_bool()) {
            Some(true) => default_group::restrict(aws, id).await,
            Some(false) => default_group::restore(aws, id).await,
            None => change_dns(aws, &update).await,
        }
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&VpcSpec>) -> Result<(), Failure> {
        let outcome = aws.write("ec2:DeleteVpc", aws.ec2.delete_vpc().vpc_id(id).send()).await;
        blockers::explain(outcome, blockers::of_vpc(aws, id)).await
    }
}

/// AWS takes one attribute per call, and host names need DNS support: it comes first and goes last.
async fn change_dns(aws: &Aws, update: &Update<'_, VpcSpec>) -> Result<(), Failure> {
    let call = || aws.ec2.modify_vpc_attribute().vpc_id(update.id());
    let support = update.wanted.enable_dns_support.filter(|_| update.touches(DNS_SUPPORT));
    let hostnames = update.wanted.enable_dns_hostnames.filter(|_| update.touches(DNS_HOSTNAMES));
    let mut calls = [
        hostnames.map(|on| call().enable_dns_hostnames(common::flag(on))),
        support.map(|on| call().enable_dns_support(common::flag(on))),
    ];
    if support == Some(true) {
        calls.reverse();
    }
    for call in calls.into_iter().flatten() {
        aws.write("ec2:ModifyVpcAttribute", call.send()).await?;
    }
    Ok(())
}

fn resource(aws: &Aws, vpc: &sdk::Vpc) -> Result<Resource<VpcSpec>, Failure> {
    let mut found = common::found_in(aws, vpc.owner_id(), &ResourceType::Vpc, vpc.vpc_id(), vpc.tags())?;
    if vpc.state() == Some(&VpcState::Pending) {
        found.life = Life::Starting;
    }
    if ranges::secondary(vpc).chain(ranges::amazon_ipv6(vpc)).any(|range| !range.is_usable) {
        found.unusable = Some("AWS is still associating an address range".to_owned());
    }
    let ipv6 = ranges::amazon_ipv6(vpc).map(|range| range.cidr).min();
    found.output("ipv6CidrBlock", ipv6.filter(|cidr| !cidr.is_empty()));
    let is_dedicated = vpc.instance_tenancy() == Some(&sdk::Tenancy::Dedicated);
    let spec = VpcSpec {
        cidr_block: required(vpc.cidr_block().and_then(|cidr| cidr.parse().ok()), "the VPC's CIDR block")?,
        secondary_cidr_blocks: Some(
            ranges::secondary(vpc).filter_map(|range| range.cidr.parse().ok()).collect(),
        ),
        amazon_provided_ipv6_cidr_block: Some(ipv6.is_some()),
        instance_tenancy: Some(if is_dedicated { Tenancy::Dedicated } else { Tenancy::Default }),
        enable_dns_support: None,
        enable_dns_hostnames: None,
        enable_network_address_usage_metrics: None,
        restrict_default_security_group: None,
        is_present: false,
    };
    Ok(Resource::new(found, spec))
}
