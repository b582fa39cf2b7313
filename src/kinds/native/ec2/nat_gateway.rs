//! A way out of private subnets that lets nothing in.

use aws_sdk_ec2::types::{self as sdk, NatGatewayState, ResourceType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{common, describe};
use crate::{
    api::Ref,
    aws::{Aws, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, FailureClass, Fields, Life, TokenLife},
};

const ELASTIC_IP: &str = "elasticIp";
const PRIVATE_IP: &str = "privateIpAddress";

pub struct NatGateway;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.elasticIp) != (has(self.connectivityType) && self.connectivityType == 'private')",
    "message": "a public gateway needs an elasticIp, and a private one takes none",
}]))]
pub struct NatGatewaySpec {
    /// The subnet that the gateway lies in. Fixed.
    subnet: Ref,
    /// A public gateway reaches the internet, and fails unless its VPC has an internet gateway: name that in dependsOn. Default: public. Fixed.
    connectivity_type: Option<Connectivity>,
    /// The address of a public gateway. Fixed.
    elastic_ip: Option<Ref>,
    /// Its IPv4 address in the subnet. Default: AWS chooses. Fixed.
    #[schemars(length(max = 15), extend("format" = "ipv4"))]
    private_ip_address: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Connectivity {
    Public,
    Private,
}

impl Kind for NatGateway {
    type Spec = NatGatewaySpec;

    const INFO: KindInfo = KindInfo {
        name: "NatGateway",
        plural: "natgateways",
        description: "A way out of private subnets that lets nothing in.",
    };

    const CAPABILITIES: Capabilities =
        Capabilities { token: TokenLife::Unlimited, ..Capabilities::GENERATED_ID };

    const EVENTS: Events = Events::of("ec2", &["*NatGateway*"], &["natGatewayId"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeNatGateways"],
        write: &["ec2:CreateNatGateway", "ec2:DeleteNatGateway", "ec2:CreateTags", "ec2:DeleteTags"],
    };

    fn fields(spec: &NatGatewaySpec, fields: &mut Fields) {
        fields.reference("subnet", &spec.subnet).fixed();
        fields.set("connectivityType", spec.connectivity_type).fixed();
        if let Some(address) = &spec.elastic_ip {
            fields.reference(ELASTIC_IP, address).fixed();
        }
        fields.set(PRIVATE_IP, &spec.private_ip_address).fixed();
    }

    fn ref_slots(spec: &mut NatGatewaySpec) -> Vec<RefSlot<'_>> {
        let address = spec.elastic_ip.iter_mut().map(|address| RefSlot::at_create("ElasticIp", address));
        std::iter::once(RefSlot::at_create("Subnet", &mut spec.subnet)).chain(address).collect()
    }

    fn conflict(present: &NatGatewaySpec, wanted: &NatGatewaySpec) -> Option<String> {
        let public = wanted.elastic_ip.as_ref().filter(|_| present.elastic_ip == wanted.elastic_ip);
        let same_private =
            present.subnet == wanted.subnet && present.private_ip_address == wanted.private_ip_address;
        let private = wanted.private_ip_address.as_deref().filter(|_| same_private);
        public.map(Ref::as_str).or(private).map(|address| format!("both need the address {address}"))
    }

    fn for_import(gateway: &mut Resource<NatGatewaySpec>) -> LeftOut {
        if gateway.spec.subnet.as_str().is_empty() {
            return Err("it is regional, and a NatGateway lies in one subnet");
        }
        Ok(Vec::new())
    }

    async fn list(aws: &Aws, query: Query<'_>) -> Result<Vec<Resource<NatGatewaySpec>>, Failure> {
        let gateways = describe::nat_gateways(aws, common::filters(query, "nat-gateway-id")).await?;
        gateways.iter().map(|gateway| resource(aws, gateway)).collect()
    }

    async fn inspect(
        _: &Aws,
        gateway: &mut Resource<NatGatewaySpec>,
        _: Option<&NatGatewaySpec>,
    ) -> Result<(), Failure> {
        // A gateway that is starting does not show its addresses yet.
        if gateway.meta.life == Life::Starting {
            gateway.unverifiable = vec![ELASTIC_IP, PRIVATE_IP];
        }
        Ok(())
    }

    async fn create(aws: &Aws, create: Create<'_, NatGatewaySpec>) -> Result<String, Failure> {
        let spec = create.spec;
        let call = aws
            .ec2
            .create_nat_gateway()
            .client_token(create.token)
            .subnet_id(spec.subnet.as_str())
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
    let primary = gateway.nat_gateway_addresses().iter().find(|address| address.is_primary() != Some(false));
    found.output("publicIp", primary.and_then(|address| address.public_ip()));
    found.output("privateIp", primary.and_then(|address| address.private_ip()));
    let is_private = gateway.connectivity_type() == Some(&sdk::ConnectivityType::Private);
    let spec = NatGatewaySpec {
        subnet: Ref::to_id(gateway.subnet_id().unwrap_or_default()),
        connectivity_type: Some(if is_private { Connectivity::Private } else { Connectivity::Public }),
        elastic_ip: primary.and_then(|address| address.allocation_id()).map(Ref::to_id),
        private_ip_address: primary.and_then(|address| address.private_ip.clone()),
    };
    Ok(Resource::new(found, spec))
}
