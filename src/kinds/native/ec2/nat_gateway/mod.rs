//! A way out of private subnets that lets nothing in.

mod spec;

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::types::{self as sdk, NatGatewayAddressStatus, NatGatewayState, ResourceType};

use self::spec::{Connectivity, Mode, NatGatewaySpec, ZoneAddresses};
use super::{common, describe};
use crate::{
    api::Ref,
    aws::{Aws, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Emit, Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, FailureClass, Fields, Life, TokenLife},
};

const ELASTIC_IP: &str = "elasticIp";
const PRIVATE_IP: &str = "privateIpAddress";
const ZONE_ADDRESSES: &str = "availabilityZoneAddresses";

pub struct NatGateway;

impl Kind for NatGateway {
    type Spec = NatGatewaySpec;

    const INFO: KindInfo = KindInfo {
        name: "NatGateway",
        plural: "natgateways",
        description: "A way out of private subnets that lets nothing in.",
    };

    const CAPABILITIES: Capabilities =
        Capabilities { token: TokenLife::Unlimited, ..Capabilities::LISTED_WHOLE };

    const OUTPUTS: &'static [(&'static str, &'static str)] = &[
        ("publicIp", "The public address of a zonal gateway, if it has one."),
        ("privateIp", "The address of a zonal gateway in its subnet."),
        ("publicIps", "The public addresses that a regional gateway has now, joined by commas."),
        ("routeTableId", "The route table that AWS makes for a regional gateway."),
    ];

    const EVENTS: Events = Events::of("ec2", &["*NatGateway*"], &["natGatewayId"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeNatGateways"],
        write: &[
            "ec2:CreateNatGateway",
            "ec2:DeleteNatGateway",
            "ec2:CreateTags",
            "ec2:DeleteTags",
            // The first regional gateway in an account makes the role with which AWS manages its addresses.
            "iam:CreateServiceLinkedRole",
        ],
    };

    fn fields(spec: &NatGatewaySpec, fields: &mut Fields) {
        fields.set("availabilityMode", spec.availability_mode).fixed();
        fields.set("connectivityType", spec.connectivity_type).fixed();
        for (path, target) in [("subnet", &spec.subnet), ("vpc", &spec.vpc), (ELASTIC_IP, &spec.elastic_ip)] {
            if let Some(target) = target {
                fields.reference(path, target).fixed();
            }
        }
        fields.set(PRIVATE_IP, &spec.private_ip_address).fixed();
        fields.set(ZONE_ADDRESSES, spec.ids_by_zone()).refers_to(spec.elastic_ips()).fixed();
    }

    fn ref_slots(spec: &mut NatGatewaySpec) -> Vec<RefSlot<'_>> {
        let subnet = spec.subnet.iter_mut().map(|subnet| RefSlot::at_create("Subnet", subnet));
        let vpc = spec.vpc.iter_mut().map(|vpc| RefSlot::at_create("Vpc", vpc));
        let in_zones =
            spec.availability_zone_addresses.iter_mut().flatten().flat_map(|zone| &mut zone.elastic_ips);
        let addresses = spec.elastic_ip.iter_mut().chain(in_zones);
        subnet.chain(vpc).chain(addresses.map(|address| RefSlot::at_create("ElasticIp", address))).collect()
    }

    fn conflict(present: &NatGatewaySpec, wanted: &NatGatewaySpec) -> Option<String> {
        let public = wanted.elastic_ips().find(|&address| present.elastic_ips().any(|held| held == address));
        let same_private =
            present.subnet == wanted.subnet && present.private_ip_address == wanted.private_ip_address;
        let private = wanted.private_ip_address.as_deref().filter(|_| same_private);
        public.map(Ref::as_str).or(private).map(|address| format!("both need the address {address}"))
    }

    fn for_import(gateway: &mut Resource<NatGatewaySpec>) -> LeftOut {
        gateway.spec.availability_mode.take_if(|mode| *mode == Mode::Zonal);
        gateway.spec.availability_zone_addresses.take_if(|zones| zones.is_empty());
        Ok(Vec::new())
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, NatGatewaySpec>) -> Result<(), Failure> {
        let filters = common::filters(query, "nat-gateway-id");
        describe::each::nat_gateways(aws, filters, |gateway| emit(resource(aws, &gateway)?)).await
    }

    fn align(gateway: &mut Resource<NatGatewaySpec>, _: Option<&NatGatewaySpec>) {
        // A gateway that is starting does not show its addresses yet.
        if gateway.meta.life == Life::Starting {
            gateway.unverifiable = vec![ELASTIC_IP, PRIVATE_IP, ZONE_ADDRESSES];
        }
    }

    async fn create(aws: &Aws, create: Create<'_, NatGatewaySpec>) -> Result<String, Failure> {
        let spec = create.spec;
        let is_regional = spec.availability_mode == Some(Mode::Regional);
        let zones = spec.availability_zone_addresses.as_ref().filter(|zones| !zones.is_empty());
        let zone = |zone: &ZoneAddresses| {
            let addresses =
                sdk::AvailabilityZoneAddress::builder().availability_zone(&zone.availability_zone);
            addresses.set_allocation_ids(Some(common::ids(&zone.elastic_ips))).build()
        };
        let call = aws
            .ec2
            .create_nat_gateway()
            .client_token(create.token)
            .set_availability_mode(is_regional.then_some(sdk::AvailabilityMode::Regional))
            .set_subnet_id(spec.subnet.as_ref().map(|subnet| subnet.as_str().to_owned()))
            .set_vpc_id(spec.vpc.as_ref().map(|vpc| vpc.as_str().to_owned()))
            .set_availability_zone_addresses(zones.map(|zones| zones.iter().map(zone).collect()))
            .connectivity_type(match spec.connectivity_type {
                Some(Connectivity::Private) => sdk::ConnectivityType::Private,
                Some(Connectivity::Public) | None => sdk::ConnectivityType::Public,
            })
            .set_allocation_id(spec.elastic_ip.as_ref().map(|address| address.as_str().to_owned()))
            .set_private_ip_address(spec.private_ip_address.clone())
            .tag_specifications(common::tag_specification(ResourceType::Natgateway, create.tags));
        let created = aws.write("ec2:CreateNatGateway", call.send()).await?;
        required(created.nat_gateway.and_then(|gateway| gateway.nat_gateway_id), "the gateway's ID")
    }

    async fn update(_: &Aws, _: Update<'_, NatGatewaySpec>) -> Result<(), Failure> {
        Err(Failure::new(FailureClass::Rejected, "only the tags of a NAT gateway change in place"))
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&NatGatewaySpec>) -> Result<(), Failure> {
        let call = aws.ec2.delete_nat_gateway().nat_gateway_id(id);
        aws.write("ec2:DeleteNatGateway", call.send()).await.map(drop)
    }
}

fn resource(aws: &Aws, gateway: &sdk::NatGateway) -> Result<Resource<NatGatewaySpec>, Failure> {
    let mut found = common::found(aws, &ResourceType::Natgateway, gateway.nat_gateway_id(), gateway.tags())?;
    found.life = match gateway.state() {
        Some(NatGatewayState::Pending) => Life::Starting,
        Some(NatGatewayState::Deleting) => Life::Ending,
        Some(NatGatewayState::Deleted | NatGatewayState::Failed) => Life::Ended,
        _ => Life::Live,
    };
    if gateway.state() == Some(&NatGatewayState::Failed) {
        let why = [Some("the gateway failed"), gateway.failure_code(), gateway.failure_message()];
        found.unusable = Some(Vec::from_iter(why.into_iter().flatten()).join(": "));
    }
    let is_private = gateway.connectivity_type() == Some(&sdk::ConnectivityType::Private);
    let mut spec = NatGatewaySpec {
        connectivity_type: Some(if is_private { Connectivity::Private } else { Connectivity::Public }),
        ..NatGatewaySpec::default()
    };
    if gateway.availability_mode() == Some(&sdk::AvailabilityMode::Regional) {
        let public = BTreeSet::from_iter(held_addresses(gateway).filter_map(|address| address.public_ip()));
        found.output("publicIps", (!public.is_empty()).then(|| Vec::from_iter(public).join(",")));
        found.output("routeTableId", gateway.route_table_id());
        spec.availability_mode = Some(Mode::Regional);
        spec.vpc = gateway.vpc_id().map(Ref::to_id);
        spec.availability_zone_addresses = Some(given_addresses(gateway));
    } else {
        let primary =
            gateway.nat_gateway_addresses().iter().find(|address| address.is_primary() != Some(false));
        found.output("publicIp", primary.and_then(|address| address.public_ip()));
        found.output("privateIp", primary.and_then(|address| address.private_ip()));
        spec.availability_mode = Some(Mode::Zonal);
        spec.subnet = Some(Ref::to_id(gateway.subnet_id().unwrap_or_default()));
        spec.elastic_ip = primary.and_then(|address| address.allocation_id()).map(Ref::to_id);
        spec.private_ip_address = primary.and_then(|address| address.private_ip.clone());
    }
    Ok(Resource::new(found, spec))
}

/// AWS goes on listing an address that failed or is being given up.
fn held_addresses(gateway: &sdk::NatGateway) -> impl Iterator<Item = &sdk::NatGatewayAddress> {
    gateway.nat_gateway_addresses().iter().filter(|address| {
        !matches!(
            address.status(),
            Some(NatGatewayAddressStatus::Failed | NatGatewayAddressStatus::Disassociating)
        )
    })
}

/// The addresses that a regional gateway was given. Those of an automatic one are AWS's to add and remove.
fn given_addresses(gateway: &sdk::NatGateway) -> Vec<ZoneAddresses> {
    if gateway.auto_provision_zones() == Some(&sdk::AutoProvisionZonesState::Enabled) {
        return Vec::new();
    }
    let mut by_zone: BTreeMap<&str, Vec<Ref>> = BTreeMap::new();
    for (zone, id) in held_addresses(gateway).filter_map(|it| it.availability_zone().zip(it.allocation_id()))
    {
        by_zone.entry(zone).or_default().push(Ref::to_id(id));
    }
    let zones = by_zone.into_iter();
    zones
        .map(|(zone, elastic_ips)| ZoneAddresses { availability_zone: zone.to_owned(), elastic_ips })
        .collect()
}
