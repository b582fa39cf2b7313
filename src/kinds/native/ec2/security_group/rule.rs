//! A rule as users write it, and how it comes apart into grants.

use aws_sdk_ec2::types::IpPermission;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::grant::{Grant, Peer, Protocol};
use crate::{
    api::{Ipv4Cidr, Ipv6Cidr, Ref},
    aws::required,
    plan::{Failure, Fields},
};

const IS_TCP_OR_UDP: &str =
    "(self.protocol in ['tcp', 'Tcp', 'TCP', '6', 'udp', 'Udp', 'UDP', '17'] || self.protocol in [6, 17])";
const IS_ICMP: &str = "(self.protocol in ['icmp', 'ICMP', '1', 'icmpv6', 'ICMPv6', 'ICMPV6', '58'] || self.protocol in [1, 58])";

/// Traffic of one protocol and range of ports, allowed for each of the peers.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": format!("!{IS_TCP_OR_UDP} || (has(self.fromPort) && self.fromPort >= 0)"),
        "message": "tcp and udp need a fromPort from 0 to 65535",
    },
    {
        "rule": format!("!{IS_TCP_OR_UDP} || !has(self.fromPort) || !has(self.toPort) || self.fromPort <= self.toPort"),
        "message": "fromPort must not be greater than toPort",
    },
    {
        "rule": format!("!{IS_ICMP} || ((!has(self.fromPort) || self.fromPort <= 255) && (!has(self.toPort) || self.toPort <= 255))"),
        "message": "for ICMP, fromPort is the type and toPort the code, each from -1 to 255",
    },
    {
        "rule": "(has(self.cidrBlocks) && size(self.cidrBlocks) > 0) || (has(self.ipv6CidrBlocks) && size(self.ipv6CidrBlocks) > 0) || (has(self.prefixListIds) && size(self.prefixListIds) > 0) || (has(self.securityGroups) && size(self.securityGroups) > 0)",
        "message": "give at least one peer in cidrBlocks, ipv6CidrBlocks, prefixListIds or securityGroups",
    },
]))]
pub struct Rule {
    /// tcp, udp, icmp, icmpv6, a protocol number, or all (also -1). Any but the first four allows every port, whatever ports are given.
    protocol: Protocol,
    /// The first port. For ICMP it is the type, where -1 or none means every type.
    #[schemars(range(min = -1, max = 65535))]
    from_port: Option<i32>,
    /// The last port. Default: fromPort. For ICMP it is the code, where -1 or none means every code.
    #[schemars(range(min = -1, max = 65535))]
    to_port: Option<i32>,
    /// Peers by IPv4 range.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 200))]
    cidr_blocks: Vec<Ipv4Cidr>,
    /// Peers by IPv6 range.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 200))]
    ipv6_cidr_blocks: Vec<Ipv6Cidr>,
    /// Peers by the ID of a prefix list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 200), inner(length(max = 64), pattern(r"^pl-[0-9a-z]+$")))]
    prefix_list_ids: Vec<String>,
    /// Peers by security group. A group may name itself, and groups may name each other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 200))]
    security_groups: Vec<Ref>,
    /// What the rule is for. It changes in place, with no gap in traffic.
    #[schemars(length(max = 255))]
    description: Option<String>,
}

impl Rule {
    pub fn peer_groups(&mut self) -> &mut [Ref] {
        &mut self.security_groups
    }

    fn grants(&self) -> impl Iterator<Item = Grant> {
        let peers = (self.cidr_blocks.iter().copied().map(Peer::Ipv4))
            .chain(self.ipv6_cidr_blocks.iter().copied().map(Peer::Ipv6))
            .chain(self.prefix_list_ids.iter().cloned().map(Peer::PrefixList))
            .chain(self.security_groups.iter().cloned().map(Peer::Group));
        peers.map(|peer| Grant {
            protocol: self.protocol,
            ports: self.protocol.ports(self.from_port, self.to_port),
            peer,
            description: self.description.clone().unwrap_or_default(),
        })
    }

    fn with_one_peer(
        permission: &IpPermission,
        peer: Option<Peer>,
        description: Option<&str>,
    ) -> Result<Self, Failure> {
        let protocol = permission.ip_protocol().and_then(|protocol| protocol.parse().ok());
        let mut rule = Self {
            protocol: required(protocol, "a rule's protocol")?,
            from_port: permission.from_port,
            to_port: permission.to_port,
            cidr_blocks: Vec::new(),
            ipv6_cidr_blocks: Vec::new(),
            prefix_list_ids: Vec::new(),
            security_groups: Vec::new(),
            description: description.map(str::to_owned),
        };
        match required(peer, "a rule's peer")? {
            Peer::Ipv4(cidr) => rule.cidr_blocks.push(cidr),
            Peer::Ipv6(cidr) => rule.ipv6_cidr_blocks.push(cidr),
            Peer::PrefixList(id) => rule.prefix_list_ids.push(id),
            Peer::Group(group) => rule.security_groups.push(group),
        }
        Ok(rule)
    }
}

/// One entry for each grant, so that the way peers are spread over rules makes no difference.
pub fn lay_out(list: &'static str, rules: Option<&[Rule]>, fields: &mut Fields) {
    let Some(rules) = rules else { return };
    fields.list(list);
    for grant in rules.iter().flat_map(Rule::grants) {
        let entry = fields.entry(list, &grant.key(), &grant.description).labelled(&grant.description);
        let entry = entry.grants(true).rolled_back_with(list);
        if let Peer::Group(group) = &grant.peer {
            entry.refers_to([group]);
        }
    }
}

/// One rule for each peer, as each has its own description.
pub fn from_sdk(permissions: &[IpPermission]) -> Result<Vec<Rule>, Failure> {
    let mut rules = Vec::new();
    for permission in permissions {
        let mut add = |peer, description| {
            Rule::with_one_peer(permission, peer, description).map(|rule| rules.push(rule))
        };
        for range in permission.ip_ranges() {
            add(range.cidr_ip().and_then(|cidr| cidr.parse().ok()).map(Peer::Ipv4), range.description())?;
        }
        for range in permission.ipv6_ranges() {
            add(range.cidr_ipv6().and_then(|cidr| cidr.parse().ok()).map(Peer::Ipv6), range.description())?;
        }
        for list in permission.prefix_list_ids() {
            add(list.prefix_list_id.clone().map(Peer::PrefixList), list.description())?;
        }
        for pair in permission.user_id_group_pairs() {
            add(pair.group_id().map(Ref::to_id).map(Peer::Group), pair.description())?;
        }
    }
    Ok(rules)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{super::calls::permission, *};

    fn laid_out(rules: &[Rule]) -> Fields {
        let mut fields = Fields::default();
        lay_out("ingress", Some(rules), &mut fields);
        fields
    }

    fn parsed(rules: Value) -> Vec<Rule> {
        serde_json::from_value(rules).unwrap()
    }

    #[test]
    fn every_spelling_lays_out_as_aws_returns_it() {
        for (mut rule, key) in [
            (json!({"protocol": 6, "fromPort": 22}), "tcp 22"),
            (json!({"protocol": "6", "fromPort": 22, "toPort": 22}), "tcp 22"),
            (json!({"protocol": "TCP", "fromPort": 80, "toPort": 90}), "tcp 80-90"),
            (json!({"protocol": -1, "fromPort": 0, "toPort": 65535}), "all"),
            (json!({"protocol": "all"}), "all"),
            (json!({"protocol": 50, "fromPort": 1}), "50"),
            (json!({"protocol": 1, "fromPort": 8}), "icmp 8/-1"),
            (json!({"protocol": "ICMPv6"}), "icmpv6 -1/-1"),
        ] {
            rule["cidrBlocks"] = json!(["100.68.0.18/18"]);
            let fields = laid_out(&parsed(json!([rule])));
            assert_eq!(Vec::from_iter(fields.values.keys()), [&format!("ingress[{key} 100.68.0.0/18]")]);
        }
    }

    #[test]
    fn rules_that_are_sent_and_read_back_lay_out_the_same() {
        let wanted = parsed(json!([
            {"protocol": 6, "fromPort": 443, "cidrBlocks": ["10.0.0.0/8"], "ipv6CidrBlocks": ["2001:DB8::/32"]},
            {"protocol": "tcp", "fromPort": 443, "securityGroups": [{"id": "sg-1"}], "description": "peers"},
            {"protocol": -1, "fromPort": 1, "prefixListIds": ["pl-1"]},
        ]));
        let sent: Vec<_> = wanted.iter().flat_map(Rule::grants).map(|grant| permission(&grant)).collect();
        let read = laid_out(&from_sdk(&sent).unwrap());
        assert_eq!(read, laid_out(&wanted));
        assert_eq!(read.values["ingress[tcp 443 sg-1]"].refs, [Ref::to_id("sg-1")]);
    }

    #[test]
    fn namesakes_in_two_namespaces_are_two_peers() {
        let peers = json!([{"name": "web"}, {"name": "web", "namespace": "shop"}]);
        let fields = laid_out(&parsed(json!([{"protocol": "all", "securityGroups": peers}])));
        assert_eq!(Vec::from_iter(fields.values.keys()), ["ingress[all shop/web]", "ingress[all web]"]);
    }

    #[test]
    fn only_a_list_that_is_given_is_managed() {
        let mut fields = Fields::default();
        lay_out("egress", None, &mut fields);
        assert!(fields.lists.is_empty());
        assert!(laid_out(&[]).lists.contains("ingress"));
    }
}
