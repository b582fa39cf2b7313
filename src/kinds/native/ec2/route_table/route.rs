//! A route as users write it and as AWS shows it.

use aws_sdk_ec2::types::{self as sdk, RouteOrigin};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    api::{Ipv4Cidr, Ipv6Cidr, Ref},
    kinds::native::kind::RefSlot,
};

fn exactly_one_of(fields: &str) -> serde_json::Value {
    let given = Vec::from_iter(fields.split(", ").map(|field| format!("(has(self.{field}) ? 1 : 0)")));
    serde_json::json!({"rule": format!("{} == 1", given.join(" + ")), "message": format!("give exactly one of {fields}")})
}

/// One destination and one target.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    exactly_one_of("destinationCidrBlock, destinationIpv6CidrBlock, destinationPrefixListId"),
    exactly_one_of("internetGateway, natGateway, instance, vpcEndpoint, gatewayId, egressOnlyInternetGatewayId, transitGatewayId, vpcPeeringConnectionId, networkInterfaceId, carrierGatewayId, localGatewayId, coreNetworkArn"),
]))]
pub struct Route {
    /// The destination, as an IPv4 range.
    pub destination_cidr_block: Option<Ipv4Cidr>,
    /// The destination, as an IPv6 range.
    pub destination_ipv6_cidr_block: Option<Ipv6Cidr>,
    /// The destination, as the ID of a prefix list.
    #[schemars(length(max = 64), pattern(r"^pl-[0-9a-z]+$"))]
    pub destination_prefix_list_id: Option<String>,
    /// The target, if it is an internet gateway.
    pub internet_gateway: Option<Ref>,
    /// The target, if it is a NAT gateway.
    pub nat_gateway: Option<Ref>,
    /// The target, if it is an instance with one network interface.
    pub instance: Option<Ref>,
    /// The target, if it is a Gateway Load Balancer endpoint. A gateway endpoint names its tables itself.
    pub vpc_endpoint: Option<Ref>,
    /// The target, if it is a virtual private gateway.
    #[schemars(length(max = 64), pattern(r"^vgw-[0-9a-z]+$"))]
    pub gateway_id: Option<String>,
    /// The target, if it is an egress-only internet gateway.
    #[schemars(length(min = 1, max = 64))]
    pub egress_only_internet_gateway_id: Option<String>,
    /// The target, if it is a transit gateway.
    #[schemars(length(min = 1, max = 64))]
    pub transit_gateway_id: Option<String>,
    /// The target, if it is a VPC peering connection.
    #[schemars(length(min = 1, max = 64))]
    pub vpc_peering_connection_id: Option<String>,
    /// The target, if it is a network interface.
    #[schemars(length(min = 1, max = 64))]
    pub network_interface_id: Option<String>,
    /// The target, if it is the carrier gateway of a Wavelength Zone.
    #[schemars(length(min = 1, max = 64))]
    pub carrier_gateway_id: Option<String>,
    /// The target, if it is the local gateway of an Outpost.
    #[schemars(length(min = 1, max = 64))]
    pub local_gateway_id: Option<String>,
    /// The target, if it is a Cloud WAN core network.
    #[schemars(length(min = 1, max = 255))]
    pub core_network_arn: Option<String>,
}

impl Route {
    /// The route that has this `destination` and this `target`.
    pub fn new(destination: &str, target: &str) -> Self {
        let id = |prefix| Some(target.to_owned()).filter(|target| target.starts_with(prefix));
        Self {
            destination_cidr_block: destination.parse().ok(),
            destination_ipv6_cidr_block: destination.parse().ok(),
            destination_prefix_list_id: Some(destination.to_owned()).filter(|it| it.starts_with("pl-")),
            internet_gateway: id("igw-").map(Ref::to_id),
            nat_gateway: id("nat-").map(Ref::to_id),
            instance: id("i-").map(Ref::to_id),
            vpc_endpoint: id("vpce-").map(Ref::to_id),
            gateway_id: id("vgw-"),
            egress_only_internet_gateway_id: id("eigw-"),
            transit_gateway_id: id("tgw-"),
            vpc_peering_connection_id: id("pcx-"),
            network_interface_id: id("eni-"),
            carrier_gateway_id: id("cagw-"),
            local_gateway_id: id("lgw-"),
            core_network_arn: id("arn:"),
        }
    }

    /// Whether removing this route is sure to make room for `other`. AWS keeps one quota for IPv4 and
    /// one for IPv6, and counts a prefix list by its size.
    pub fn makes_room_for(&self, other: &Self) -> bool {
        other.destination_prefix_list_id.is_none()
            && self.destination_ipv6_cidr_block.is_some() == other.destination_ipv6_cidr_block.is_some()
    }

    /// What tells it from the table's other routes.
    pub fn destination(&self) -> String {
        (self.destination_cidr_block.map(String::from))
            .or(self.destination_ipv6_cidr_block.map(String::from))
            .or_else(|| self.destination_prefix_list_id.clone())
            .unwrap_or_default()
    }

    pub fn reference(&self) -> Option<&Ref> {
        [&self.internet_gateway, &self.nat_gateway, &self.instance, &self.vpc_endpoint]
            .into_iter()
            .flatten()
            .next()
    }

    /// An ID's prefix says what kind of target it is.
    pub fn target(&self) -> &str {
        let ids = [
            &self.gateway_id,
            &self.egress_only_internet_gateway_id,
            &self.transit_gateway_id,
            &self.vpc_peering_connection_id,
            &self.network_interface_id,
            &self.carrier_gateway_id,
            &self.local_gateway_id,
            &self.core_network_arn,
        ];
        let id = ids.into_iter().find_map(Option::as_deref);
        self.reference().map(Ref::as_str).or(id).unwrap_or_default()
    }

    pub fn ref_slots(&mut self) -> impl Iterator<Item = RefSlot<'_>> {
        let targets = [
            ("InternetGateway", &mut self.internet_gateway),
            ("NatGateway", &mut self.nat_gateway),
            ("Instance", &mut self.instance),
            ("VpcEndpoint", &mut self.vpc_endpoint),
        ];
        targets.into_iter().filter_map(|(kind, target)| Some(RefSlot::afterwards(kind, target.as_mut()?)))
    }

    /// AWS shows both the instance and its interface, whichever of them the route was given.
    pub fn word_as(&mut self, wanted: Option<&Self>) {
        if self.instance.is_none() || self.network_interface_id.is_none() {
            return;
        }
        if wanted.is_some_and(|wanted| wanted.instance.is_some()) {
            self.network_interface_id = None;
        } else {
            self.instance = None;
        }
    }

    /// `None` for a route that is not the table's to manage: local, propagated or a gateway endpoint's.
    pub fn from_sdk(route: &sdk::Route) -> Option<Self> {
        let gateway = |prefix| route.gateway_id().filter(|id| id.starts_with(prefix));
        let is_endpoints = gateway("vpce-").is_some() && route.destination_prefix_list_id.is_some();
        let is_unknown_gateway =
            route.gateway_id.is_some() && ["igw-", "vgw-", "vpce-"].map(gateway) == [None; 3];
        if route.origin() != Some(&RouteOrigin::CreateRoute) || is_endpoints || is_unknown_gateway {
            return None;
        }
        let route = Self {
            destination_cidr_block: route.destination_cidr_block().and_then(|cidr| cidr.parse().ok()),
            destination_ipv6_cidr_block: route
                .destination_ipv6_cidr_block()
                .and_then(|cidr| cidr.parse().ok()),
            destination_prefix_list_id: route.destination_prefix_list_id.clone(),
            internet_gateway: gateway("igw-").map(Ref::to_id),
            nat_gateway: route.nat_gateway_id().map(Ref::to_id),
            instance: route.instance_id().map(Ref::to_id),
            vpc_endpoint: gateway("vpce-").map(Ref::to_id),
            gateway_id: gateway("vgw-").map(str::to_owned),
            egress_only_internet_gateway_id: route.egress_only_internet_gateway_id.clone(),
            transit_gateway_id: route.transit_gateway_id.clone(),
            vpc_peering_connection_id: route.vpc_peering_connection_id.clone(),
            network_interface_id: route.network_interface_id.clone(),
            carrier_gateway_id: route.carrier_gateway_id.clone(),
            local_gateway_id: route.local_gateway_id.clone(),
            core_network_arn: route.core_network_arn.clone(),
        };
        Some(route).filter(|route| !route.destination().is_empty())
    }
}

#[cfg(test)]
mod tests {
    use aws_sdk_ec2::types::builders::RouteBuilder;

    use super::*;

    fn made() -> RouteBuilder {
        sdk::Route::builder().origin(RouteOrigin::CreateRoute).destination_cidr_block("10.1.0.0/16")
    }

    #[test]
    fn routes_that_aws_keeps_are_not_read() {
        for route in [
            made().gateway_id("local").origin(RouteOrigin::CreateRouteTable),
            made().gateway_id("vgw-1").origin(RouteOrigin::EnableVgwRoutePropagation),
            made().gateway_id("vpce-1").set_destination_cidr_block(None).destination_prefix_list_id("pl-1"),
            made().gateway_id("VpcLattice"),
        ] {
            assert!(Route::from_sdk(&route.clone().build()).is_none(), "{route:?}");
        }
        assert_eq!(Route::from_sdk(&made().gateway_id("vpce-1").build()).unwrap().target(), "vpce-1");
    }

    #[test]
    fn an_instance_and_its_interface_are_one_target() {
        let read = Route::from_sdk(&made().instance_id("i-1").network_interface_id("eni-1").build()).unwrap();
        let by_instance = Route { instance: Some(Ref::to_id("i-1")), ..Route::default() };
        for (wanted, target) in [(Some(&by_instance), "i-1"), (None, "eni-1")] {
            let mut route = read.clone();
            route.word_as(wanted);
            assert_eq!(route.target(), target);
        }
    }
}
