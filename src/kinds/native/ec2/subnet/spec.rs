//! A subnet as users write it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Ipv4Cidr, Ipv6Cidr, Ref};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "has(self.cidrBlock) != (has(self.ipv6Native) && self.ipv6Native)",
        "message": "give either cidrBlock or ipv6Native: true",
    },
    {
        "rule": "has(self.cidrBlock) || has(self.ipv6CidrBlockIndex) || (has(self.ipv6CidrBlock) && self.ipv6CidrBlock != '')",
        "message": "a subnet without cidrBlock needs ipv6CidrBlock or ipv6CidrBlockIndex",
    },
    {
        "rule": "!has(self.ipv6CidrBlock) || !has(self.ipv6CidrBlockIndex)",
        "message": "give at most one of ipv6CidrBlock and ipv6CidrBlockIndex",
    },
    {
        "rule": "!has(self.availabilityZone) || !has(self.availabilityZoneId)",
        "message": "give at most one of availabilityZone and availabilityZoneId",
    },
]))]
pub struct SubnetSpec {
    /// The VPC that the subnet lies in. Fixed.
    pub vpc: Ref,
    /// The IPv4 range, from /16 to /28 and within one of the VPC's. Required unless ipv6Native is true. Fixed.
    pub cidr_block: Option<Ipv4Cidr>,
    /// The zone's name, such as eu-west-1a. Default: AWS chooses. Fixed.
    #[schemars(length(min = 1, max = 64))]
    pub availability_zone: Option<String>,
    /// The zone's ID, such as euw1-az1, which means the same place in every account. Fixed.
    #[schemars(length(min = 1, max = 64))]
    pub availability_zone_id: Option<String>,
    /// The IPv6 range, within the VPC's, or "" for none. AWS lets go of a range only while assignIpv6AddressOnCreation is false.
    #[schemars(length(max = 49), extend("x-kubernetes-validations" = [{
        "rule": "self == '' || (isCIDR(self) && cidr(self).ip().family() == 6)",
        "message": "must be empty, or an IPv6 CIDR block such as 2001:db8::/64",
    }]))]
    pub ipv6_cidr_block: Option<String>,
    /// In place of ipv6CidrBlock: which /64 of the VPC's Amazon-provided /56 to take, from 0 to 255.
    pub ipv6_cidr_block_index: Option<u8>,
    /// Whether the subnet has IPv6 addresses only. Fixed.
    pub ipv6_native: Option<bool>,
    /// Whether instances launched here get a public IPv4 address.
    pub map_public_ip_on_launch: Option<bool>,
    /// Whether network interfaces made here get an IPv6 address.
    pub assign_ipv6_address_on_creation: Option<bool>,
    /// Whether the VPC's resolver makes up IPv6 addresses for destinations that have only IPv4.
    pub enable_dns64: Option<bool>,
    /// Whether instances launched here are named after their IPv4 address or their ID.
    pub private_dns_hostname_type_on_launch: Option<HostnameType>,
    /// Whether those instances' ID-based names get an A record.
    pub enable_resource_name_dns_a_record_on_launch: Option<bool>,
    /// Whether those instances' ID-based names get an AAAA record.
    #[serde(rename = "enableResourceNameDnsAAAARecordOnLaunch")]
    pub enable_resource_name_dns_aaaa_record_on_launch: Option<bool>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HostnameType {
    IpName,
    ResourceName,
}

impl SubnetSpec {
    /// `ipv6CidrBlock` as AWS spells it.
    pub fn ipv6_range(&self) -> Option<String> {
        let text = self.ipv6_cidr_block.as_ref()?;
        Some(text.parse::<Ipv6Cidr>().map_or_else(|_| text.clone(), String::from))
    }
}
