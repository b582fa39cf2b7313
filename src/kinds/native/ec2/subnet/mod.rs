//! A range of a VPC's addresses, in one availability zone.

mod ipv6;
mod spec;

use aws_sdk_ec2::{
    operation::modify_subnet_attribute::builders::ModifySubnetAttributeFluentBuilder as Modify,
    types::{self as sdk, AttributeBooleanValue, ResourceType, SubnetCidrBlockStateCode, SubnetState},
};
use serde::Deserialize;

use self::spec::{HostnameType, SubnetSpec};
use super::{blockers, common, describe, vpc::ranges};
use crate::{
    api::Ref,
    aws::{Aws, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Emit, Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Change, Failure, Fields, Life},
};

const IPV6_RANGE: &str = "ipv6CidrBlock";
const IPV6_INDEX: &str = "ipv6CidrBlockIndex";
const HOSTNAME_TYPE: &str = "privateDnsHostnameTypeOnLaunch";

/// An attribute that is on or off.
struct Switch {
    path: &'static str,
    needs_ipv6: bool,
    value: fn(&SubnetSpec) -> Option<bool>,
    set: fn(Modify, AttributeBooleanValue) -> Modify,
}

const SWITCHES: [Switch; 5] = [
    Switch {
        path: "mapPublicIpOnLaunch",
        needs_ipv6: false,
        value: |spec| spec.map_public_ip_on_launch,
        set: Modify::map_public_ip_on_launch,
    },
    Switch {
        path: "assignIpv6AddressOnCreation",
        needs_ipv6: true,
        value: |spec| spec.assign_ipv6_address_on_creation,
        set: Modify::assign_ipv6_address_on_creation,
    },
    Switch {
        path: "enableDns64",
        needs_ipv6: true,
        value: |spec| spec.enable_dns64,
        set: Modify::enable_dns64,
    },
    Switch {
        path: "enableResourceNameDnsARecordOnLaunch",
        needs_ipv6: false,
        value: |spec| spec.enable_resource_name_dns_a_record_on_launch,
        set: Modify::enable_resource_name_dns_a_record_on_launch,
    },
    Switch {
        path: "enableResourceNameDnsAAAARecordOnLaunch",
        needs_ipv6: true,
        value: |spec| spec.enable_resource_name_dns_aaaa_record_on_launch,
        set: Modify::enable_resource_name_dns_aaaa_record_on_launch,
    },
];

pub struct Subnet;

impl Kind for Subnet {
    type Spec = SubnetSpec;

    const INFO: KindInfo = KindInfo {
        name: "Subnet",
        plural: "subnets",
        description: "A range of a VPC's addresses, in one availability zone.",
    };

    const CAPABILITIES: Capabilities = Capabilities::LISTED_WHOLE;

    const OUTPUTS: &'static [(&'static str, &'static str)] = &[
        ("availabilityZone", "The name of its zone."),
        ("availabilityZoneId", "The ID of its zone, which is the same in every account."),
        ("ipv6CidrBlock", "Its IPv6 range, if it has one."),
    ];

    const EVENTS: Events =
        Events::of("ec2", &["DeleteSubnet", "ModifySubnetAttribute", "*SubnetCidrBlock"], &["subnetId"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeSubnets", "ec2:DescribeNetworkInterfaces", "ec2:DescribeVpcs"],
        write: &[
            "ec2:CreateSubnet",
            "ec2:AssociateSubnetCidrBlock",
            "ec2:DisassociateSubnetCidrBlock",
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
        fields.set("availabilityZoneId", &spec.availability_zone_id).fixed();
        fields.set("ipv6Native", spec.ipv6_native).fixed();
        fields.set(IPV6_RANGE, spec.ipv6_range()).rolled_back_with(IPV6_RANGE);
        fields.set(IPV6_INDEX, spec.ipv6_cidr_block_index).rolled_back_with(IPV6_RANGE);
        fields.set(HOSTNAME_TYPE, spec.private_dns_hostname_type_on_launch).set_after_create();
        for switch in &SWITCHES {
            let field = fields.set(switch.path, (switch.value)(spec));
            if switch.needs_ipv6 {
                field.rolled_back_with(IPV6_RANGE);
            }
        }
    }

    fn ref_slots(spec: &mut SubnetSpec) -> Vec<RefSlot<'_>> {
        vec![RefSlot::at_create("Vpc", &mut spec.vpc)]
    }

    fn conflict(present: &SubnetSpec, wanted: &SubnetSpec) -> Option<String> {
        if present.vpc != wanted.vpc {
            return None;
        }
        let overlap = |old: Option<String>, new: Option<String>| {
            let (old, new) = (old?, new?);
            ranges::overlap(&old, &new).then(|| format!("{new} overlaps {old} in the same VPC"))
        };
        let old_index = present.ipv6_cidr_block_index.or_else(|| ipv6::index_of(&present.ipv6_range()?));
        let same_index = old_index.filter(|&index| wanted.ipv6_cidr_block_index == Some(index));
        overlap(present.cidr_block.map(String::from), wanted.cidr_block.map(String::from))
            .or_else(|| overlap(present.ipv6_range(), wanted.ipv6_range()))
            .or_else(|| same_index.map(|index| format!("both have {IPV6_INDEX} {index} in the same VPC")))
    }

    fn portable(_: &mut Resource<SubnetSpec>, wanted: &SubnetSpec) -> Vec<&'static str> {
        Vec::from_iter(wanted.cidr_block.map(|_| "mapPublicIpOnLaunch"))
    }

    fn for_import(subnet: &mut Resource<SubnetSpec>) -> LeftOut {
        // Each says again what another field does, and a spec may hold only one of the two.
        (subnet.spec.availability_zone_id, subnet.spec.ipv6_cidr_block_index) = (None, None);
        Ok(Vec::new())
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, SubnetSpec>) -> Result<(), Failure> {
        let filters = common::filters(query, "subnet-id");
        describe::each::subnets(aws, filters, |subnet| emit(resource(aws, &subnet)?)).await
    }

    fn align(subnet: &mut Resource<SubnetSpec>, wanted: Option<&SubnetSpec>) {
        let (spec, outputs) = (&mut subnet.spec, &subnet.meta.outputs);
        if wanted.is_some_and(|wanted| wanted.availability_zone_id.is_some()) {
            (spec.availability_zone, spec.availability_zone_id) =
                (None, outputs.get("availabilityZoneId").cloned());
        }
        if wanted.is_some_and(|wanted| wanted.ipv6_cidr_block_index.is_some()) {
            spec.ipv6_cidr_block = None;
            spec.ipv6_cidr_block_index = outputs.get(IPV6_RANGE).and_then(|cidr| ipv6::index_of(cidr));
        }
    }

    async fn prepare(aws: &Aws, spec: SubnetSpec) -> Result<SubnetSpec, Failure> {
        let ipv6_cidr_block = wanted_ipv6_range(aws, spec.vpc.as_str(), &spec).await?;
        Ok(SubnetSpec { ipv6_cidr_block, ipv6_cidr_block_index: None, ..spec })
    }

    async fn create(aws: &Aws, create: Create<'_, SubnetSpec>) -> Result<String, Failure> {
        let spec = create.spec;
        let call = aws
            .ec2
            .create_subnet()
            .vpc_id(spec.vpc.as_str())
            .set_cidr_block(spec.cidr_block.map(String::from))
            .set_ipv6_cidr_block(spec.ipv6_range().filter(|cidr| !cidr.is_empty()))
            .set_ipv6_native(spec.ipv6_native)
            .set_availability_zone(spec.availability_zone.clone())
            .set_availability_zone_id(spec.availability_zone_id.clone())
            .tag_specifications(common::tag_specification(ResourceType::Subnet, create.tags));
        let created = aws.write("ec2:CreateSubnet", call.send()).await?;
        required(created.subnet.and_then(|subnet| subnet.subnet_id), "the subnet's ID")
    }

    fn batch(path: &str) -> &str {
        let needs_ipv6 = SWITCHES.iter().any(|switch| switch.path == path && switch.needs_ipv6);
        if needs_ipv6 || path == IPV6_INDEX { IPV6_RANGE } else { path }
    }

    /// What needs the IPv6 range is turned off before it goes, and on after it has come.
    async fn update(aws: &Aws, update: Update<'_, SubnetSpec>) -> Result<(), Failure> {
        let range = match (update.change(IPV6_INDEX), update.change(IPV6_RANGE)) {
            (Some(index), _) => match index.desired.as_ref().and_then(|index| u8::deserialize(index).ok()) {
                Some(index) => Some(ipv6::at_index(aws, update.present.spec.vpc.as_str(), index).await?),
                None => Some(String::new()),
            },
            (None, range) => range.and_then(Change::text).map(str::to_owned),
        };
        turn(aws, &update, false).await?;
        if let Some(cidr) = range {
            ipv6::change(aws, update.id(), &cidr).await?;
        }
        if update.touches(HOSTNAME_TYPE) {
            let wanted = update.wanted.private_dns_hostname_type_on_launch.map(|wanted| match wanted {
                HostnameType::IpName => sdk::HostnameType::IpName,
                HostnameType::ResourceName => sdk::HostnameType::ResourceName,
            });
            modify(aws, update.id(), |call| call.set_private_dns_hostname_type_on_launch(wanted)).await?;
        }
        turn(aws, &update, true).await
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&SubnetSpec>) -> Result<(), Failure> {
        let outcome = aws.write("ec2:DeleteSubnet", aws.ec2.delete_subnet().subnet_id(id).send()).await;
        blockers::explain(outcome, blockers::of_subnet(aws, id)).await
    }
}

async fn wanted_ipv6_range(aws: &Aws, vpc_id: &str, spec: &SubnetSpec) -> Result<Option<String>, Failure> {
    match spec.ipv6_cidr_block_index {
        Some(index) => ipv6::at_index(aws, vpc_id, index).await.map(Some),
        None => Ok(spec.ipv6_range()),
    }
}

/// Makes those of the changes that turn a switch this way.
async fn turn(aws: &Aws, update: &Update<'_, SubnetSpec>, on: bool) -> Result<(), Failure> {
    for switch in &SWITCHES {
        if update.change(switch.path).is_some_and(|change| change.desired == Some(on.into())) {
            modify(aws, update.id(), |call| (switch.set)(call, common::flag(on))).await?;
        }
    }
    Ok(())
}

/// AWS takes one attribute per call.
async fn modify(aws: &Aws, id: &str, set: impl FnOnce(Modify) -> Modify) -> Result<(), Failure> {
    let call = set(aws.ec2.modify_subnet_attribute().subnet_id(id));
    aws.write("ec2:ModifySubnetAttribute", call.send()).await.map(drop)
}

fn resource(aws: &Aws, subnet: &sdk::Subnet) -> Result<Resource<SubnetSpec>, Failure> {
    let mut found =
        common::found_in(aws, subnet.owner_id(), &ResourceType::Subnet, subnet.subnet_id(), subnet.tags())?;
    if subnet.state() == Some(&SubnetState::Pending) {
        found.life = Life::Starting;
    }
    let ipv6 = ipv6::held(subnet);
    if ipv6.and_then(ipv6::state) == Some(&SubnetCidrBlockStateCode::Associating) {
        found.unusable = Some("AWS is still associating the IPv6 range".to_owned());
    }
    let ipv6 = ipv6.and_then(|block| block.ipv6_cidr_block());
    found.output("availabilityZone", subnet.availability_zone());
    found.output("availabilityZoneId", subnet.availability_zone_id());
    found.output(IPV6_RANGE, ipv6);
    let names = subnet.private_dns_name_options_on_launch();
    let spec = SubnetSpec {
        vpc: Ref::to_id(required(subnet.vpc_id(), "the subnet's VPC")?),
        cidr_block: subnet.cidr_block().and_then(|cidr| cidr.parse().ok()),
        availability_zone: subnet.availability_zone.clone(),
        availability_zone_id: None,
        ipv6_cidr_block: Some(ipv6.unwrap_or_default().to_owned()),
        ipv6_cidr_block_index: None,
        ipv6_native: Some(subnet.ipv6_native.unwrap_or_default()),
        map_public_ip_on_launch: subnet.map_public_ip_on_launch,
        assign_ipv6_address_on_creation: subnet.assign_ipv6_address_on_creation,
        enable_dns64: Some(subnet.enable_dns64.unwrap_or_default()),
        private_dns_hostname_type_on_launch: names.map(|names| match names.hostname_type() {
            Some(sdk::HostnameType::ResourceName) => HostnameType::ResourceName,
            _ => HostnameType::IpName,
        }),
        enable_resource_name_dns_a_record_on_launch: names
            .and_then(|names| names.enable_resource_name_dns_a_record),
        enable_resource_name_dns_aaaa_record_on_launch: names
            .and_then(|names| names.enable_resource_name_dns_aaaa_record),
    };
    Ok(Resource::new(found, spec))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn clashes(vpc: &str, mut wanted: Value) -> bool {
        let present =
            json!({"vpc": {"id": "vpc-1"}, "cidrBlock": "10.0.1.0/24", "ipv6CidrBlock": "2001:db8:0:7::/64"});
        wanted["vpc"] = json!({"id": vpc});
        Subnet::conflict(&serde_json::from_value(present).unwrap(), &serde_json::from_value(wanted).unwrap())
            .is_some()
    }

    #[test]
    fn ranges_clash_where_they_overlap_in_one_vpc() {
        assert!(clashes("vpc-1", json!({"cidrBlock": "10.0.0.0/23"})));
        assert!(clashes("vpc-1", json!({"cidrBlock": "10.0.1.128/25"})));
        assert!(clashes("vpc-1", json!({"cidrBlock": "10.0.2.0/24", "ipv6CidrBlock": "2001:DB8:0:7::/64"})));
        assert!(clashes("vpc-1", json!({"cidrBlock": "10.0.2.0/24", "ipv6CidrBlockIndex": 7})));
        assert!(!clashes("vpc-1", json!({"cidrBlock": "10.0.2.0/24", "ipv6CidrBlockIndex": 8})));
        assert!(!clashes("vpc-2", json!({"cidrBlock": "10.0.1.0/24"})));
    }
}
