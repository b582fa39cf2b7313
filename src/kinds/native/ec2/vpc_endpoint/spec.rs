//! An endpoint as users write it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{api::Ref, aws::Policy};

const TYPE: &str = "(has(self.vpcEndpointType) ? self.vpcEndpointType : 'Gateway')";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": format!("!has(self.routeTables) || {TYPE} == 'Gateway'"),
        "message": "only a Gateway endpoint has routeTables",
    },
    {
        "rule": format!("!has(self.subnets) || {TYPE} != 'Gateway'"),
        "message": "a Gateway endpoint has no subnets: set vpcEndpointType",
    },
    {
        "rule": format!("!(has(self.securityGroups) || has(self.privateDnsEnabled)) || {TYPE} == 'Interface'"),
        "message": "only an Interface endpoint has securityGroups and privateDnsEnabled",
    },
]))]
pub struct VpcEndpointSpec {
    /// The VPC that the endpoint lies in. Fixed.
    pub vpc: Ref,
    /// The service, such as com.amazonaws.eu-west-1.s3. Fixed.
    #[schemars(length(min = 1, max = 255))]
    pub service_name: String,
    /// A Gateway is reached by routes, the others by network interfaces. Default: Gateway. Fixed.
    pub vpc_endpoint_type: Option<EndpointType>,
    /// What may be done through the endpoint, as YAML or a JSON string. An empty one is AWS's default, which allows everything.
    pub policy_document: Option<Policy>,
    /// For a Gateway: the tables that get a route to the service. Any other loses its route.
    #[schemars(length(max = 500))]
    pub route_tables: Option<Vec<Ref>>,
    /// The subnets that get a network interface, at most one in each zone. Any other loses its own.
    #[schemars(length(max = 32))]
    pub subnets: Option<Vec<Ref>>,
    /// For an Interface: the groups of its network interfaces, of which AWS demands one. Default: the VPC's default group.
    #[schemars(length(min = 1, max = 16))]
    pub security_groups: Option<Vec<Ref>>,
    /// For an Interface: whether the service's usual DNS name leads to the endpoint. Needs the VPC's DNS support and host names.
    pub private_dns_enabled: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum EndpointType {
    Gateway,
    Interface,
    GatewayLoadBalancer,
}

impl VpcEndpointSpec {
    /// The policy to compare. AWS shows "none" as one that allows everything.
    pub fn effective_policy(&self) -> Option<Value> {
        let statement = json!({"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"});
        let allow_all = Policy::try_from(json!({"Version": "2008-10-17", "Statement": statement}));
        let policy = self.policy_document.as_ref()?.canonical();
        let is_default = allow_all.is_ok_and(|allow_all| allow_all.canonical() == policy);
        Some(if is_default { Policy::default().canonical() } else { policy })
    }
}
