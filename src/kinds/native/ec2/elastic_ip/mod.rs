//! A public IPv4 address that stays the same.

mod association;

use aws_sdk_ec2::types::{Address, DomainType, ResourceType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::association::given;
use super::{common, describe};
use crate::{
    api::{IfMissing, Ref},
    aws::{Aws, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Emit, Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, Fields},
};

const INSTANCE: &str = "instance";
const POOL: &str = "publicIpv4Pool";
const BORDER_GROUP: &str = "networkBorderGroup";
const SERVICE: &str = "serviceManaged";
const RELEASE: &str = "ec2:ReleaseAddress";

pub struct ElasticIp;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ElasticIpSpec {
    /// The instance that gets the address. An edit moves it from another Instance of this namespace; it is never taken from any other holder.
    instance: Option<Ref>,
    /// The ID of one of the account's own address pools. Default: Amazon's. Fixed.
    #[schemars(length(min = 1, max = 64))]
    public_ipv4_pool: Option<String>,
    /// The group of zones from which the address is advertised. Default: the region's. Fixed.
    #[schemars(length(min = 1, max = 64))]
    network_border_group: Option<String>,
}

impl Kind for ElasticIp {
    type Spec = ElasticIpSpec;

    const INFO: KindInfo = KindInfo {
        name: "ElasticIp",
        plural: "elasticips",
        description: "A public IPv4 address that stays the same.",
    };

    const CAPABILITIES: Capabilities =
        Capabilities { if_missing: IfMissing::Stall, dismantles: &[INSTANCE], ..Capabilities::LISTED_WHOLE };

    const OUTPUTS: &'static [(&'static str, &'static str)] =
        &[("publicIp", "The IPv4 address."), (SERVICE, "The AWS service that manages it, if one does.")];

    const EVENTS: Events = Events::of("ec2", &["AssociateAddress", "ReleaseAddress"], &["allocationId"])
        .and_nameless(&["DisassociateAddress"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeAddresses", "ec2:DescribeInstances", "ec2:DescribeNatGateways"],
        write: &[
            "ec2:AllocateAddress",
            "ec2:AssociateAddress",
            "ec2:DisassociateAddress",
            "ec2:ReleaseAddress",
            "ec2:CreateTags",
            "ec2:DeleteTags",
        ],
    };

    fn fields(spec: &ElasticIpSpec, fields: &mut Fields) {
        if let Some(instance) = &spec.instance {
            fields.reference(INSTANCE, instance);
        }
        fields.set(POOL, &spec.public_ipv4_pool).fixed();
        fields.set(BORDER_GROUP, &spec.network_border_group).fixed();
    }

    fn ref_slots(spec: &mut ElasticIpSpec) -> Vec<RefSlot<'_>> {
        spec.instance.iter_mut().map(|instance| RefSlot::attached_to("Instance", instance)).collect()
    }

    fn conflict(present: &ElasticIpSpec, wanted: &ElasticIpSpec) -> Option<String> {
        let instance = present.instance.as_ref().filter(|_| present.instance == wanted.instance)?;
        Some(format!("{} can hold only one of the two addresses", instance.as_str()))
    }

    fn for_import(address: &mut Resource<ElasticIpSpec>) -> LeftOut {
        if address.meta.outputs.contains_key(SERVICE) {
            return Err("an AWS service manages it, such as a regional NAT gateway or a load balancer");
        }
        Ok(Vec::new())
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, ElasticIpSpec>) -> Result<(), Failure> {
        let addresses = describe::addresses(aws, common::filters(query, "allocation-id")).await?;
        addresses.iter().try_for_each(|address| emit(resource(aws, address)?))
    }

    async fn create(aws: &Aws, create: Create<'_, ElasticIpSpec>) -> Result<String, Failure> {
        let call = aws
            .ec2
            .allocate_address()
            .domain(DomainType::Vpc)
            .set_public_ipv4_pool(create.spec.public_ipv4_pool.clone())
            .set_network_border_group(create.spec.network_border_group.clone())
            .tag_specifications(common::tag_specification(ResourceType::ElasticIp, create.tags));
        required(aws.write("ec2:AllocateAddress", call.send()).await?.allocation_id, "the allocation's ID")
    }

    async fn update(aws: &Aws, update: Update<'_, ElasticIpSpec>) -> Result<(), Failure> {
        let Some(change) = update.change(INSTANCE) else { return Ok(()) };
        let Some(instance) = change.text() else { return Ok(()) };
        association::associate(aws, update.id(), instance, change.cause).await
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, spec: Option<&ElasticIpSpec>) -> Result<(), Failure> {
        let instance = spec.and_then(|spec| spec.instance.as_ref()).map(Ref::as_str);
        let address = association::read(aws, id).await?;
        // AWS looks for the address in the region's own border group unless told another.
        let call = aws.ec2.release_address().allocation_id(id);
        let call = call.set_network_border_group(address.network_border_group.clone());
        let is_held = association::is_ours_to_vacate(aws, id, &address, instance).await?;
        if is_held {
            aws.require_permission(RELEASE, call.clone().dry_run(true).send()).await?;
            association::disassociate(aws, &address).await?;
        }
        aws.write(RELEASE, call.send()).await.map(drop).map_err(|failure| failure.after_disruption(is_held))
    }
}

fn resource(aws: &Aws, address: &Address) -> Result<Resource<ElasticIpSpec>, Failure> {
    let mut found = common::found(aws, &ResourceType::ElasticIp, address.allocation_id(), address.tags())?;
    found.output("publicIp", address.public_ip());
    found.output(SERVICE, given(address.service_managed().map(|service| service.as_str())));
    let spec = ElasticIpSpec {
        instance: given(address.instance_id()).map(Ref::to_id),
        public_ipv4_pool: address.public_ipv4_pool.clone(),
        network_border_group: address.network_border_group.clone(),
    };
    Ok(Resource::new(found, spec))
}
