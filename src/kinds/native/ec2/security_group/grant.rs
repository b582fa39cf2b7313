//! The unit by which AWS tells rules apart: one protocol, one range of ports and one peer.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    api::{Ipv4Cidr, Ipv6Cidr, Ref},
    kinds::native::ec2::common,
};

/// AWS's word for every protocol, every ICMP type and every ICMP code.
const ANY: i32 = -1;
const NAMES: [(&str, i32); 5] = [("all", ANY), ("icmp", 1), ("tcp", 6), ("udp", 17), ("icmpv6", 58)];

/// An IP protocol, read in any spelling and held by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub struct Protocol(i32);

impl Protocol {
    fn has_ports(self) -> bool {
        matches!(self.0, 6 | 17)
    }

    fn is_icmp(self) -> bool {
        matches!(self.0, 1 | 58)
    }

    /// The ports as AWS keeps them. For ICMP they are a type and a code.
    pub fn ports(self, from: Option<i32>, to: Option<i32>) -> Option<(i32, i32)> {
        let from = from.unwrap_or(ANY);
        if self.has_ports() {
            Some((from, to.unwrap_or(from)))
        } else {
            self.is_icmp().then(|| (from, to.unwrap_or(ANY)))
        }
    }

    pub fn api_name(self) -> String {
        if self.0 == ANY { ANY.to_string() } else { self.to_string() }
    }
}

impl FromStr for Protocol {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, number)| number);
        let number = named.or_else(|| text.parse().ok()).filter(|number| (ANY..=255).contains(number));
        number
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not tcp, udp, icmp, icmpv6, all or a protocol number"))
    }
}

impl TryFrom<Value> for Protocol {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl From<Protocol> for String {
    fn from(protocol: Protocol) -> String {
        protocol.to_string()
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMES.iter().find(|(_, number)| *number == self.0) {
            Some((name, _)) => formatter.write_str(name),
            None => self.0.fmt(formatter),
        }
    }
}

impl JsonSchema for Protocol {
    fn schema_name() -> Cow<'static, str> {
        "Protocol".into()
    }

    // The spellings are few, so that the CEL rules on a `Rule` can list them.
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "x-kubernetes-int-or-string": true,
            "minimum": ANY,
            "maximum": 255,
            "maxLength": 6,
            "pattern": "^(tcp|Tcp|TCP|udp|Udp|UDP|icmp|ICMP|icmpv6|ICMPv6|ICMPV6|all|All|ALL|-1|[1-9]?[0-9]|1[0-9]{2}|2[0-4][0-9]|25[0-5])$",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Peer {
    Ipv4(Ipv4Cidr),
    Ipv6(Ipv6Cidr),
    PrefixList(String),
    Group(Ref),
}

impl Peer {
    /// Whether revoking a rule for this peer is sure to make room for one for `other`. AWS keeps one
    /// quota for IPv4 and one for IPv6. A group counts towards both, and a prefix list by its size.
    pub fn makes_room_for(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::PrefixList(_)) => self == other,
            (Self::Ipv4(_), Self::Ipv6(_)) | (Self::Ipv6(_), Self::Ipv4(_)) => false,
            _ => true,
        }
    }

    pub fn parse(text: &str) -> Self {
        match (text.parse(), text.parse()) {
            (Ok(cidr), _) => Self::Ipv4(cidr),
            (_, Ok(cidr)) => Self::Ipv6(cidr),
            _ if text.starts_with("pl-") => Self::PrefixList(text.to_owned()),
            _ => Self::Group(Ref::to_id(text)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub protocol: Protocol,
    pub ports: Option<(i32, i32)>,
    pub peer: Peer,
    /// Empty for none. It is no part of the key.
    pub description: String,
}

impl Grant {
    /// As in `tcp 22 0.0.0.0/0`, `udp 8000-8080 sg-123`, `icmp 8/-1 pl-123` and `all ::/0`.
    pub fn key(&self) -> String {
        let ports = match self.ports {
            None => String::new(),
            Some((kind, code)) if self.protocol.is_icmp() => format!(" {kind}/{code}"),
            Some((from, to)) if from == to => format!(" {from}"),
            Some((from, to)) => format!(" {from}-{to}"),
        };
        let peer = match &self.peer {
            Peer::Ipv4(cidr) => cidr.to_string(),
            Peer::Ipv6(cidr) => cidr.to_string(),
            Peer::PrefixList(id) => id.clone(),
            Peer::Group(group) => common::key_of(group),
        };
        format!("{}{ports} {peer}", self.protocol)
    }

    pub fn from_key(key: &str, description: &str) -> Option<Self> {
        let (protocol, rest) = key.split_once(' ')?;
        let protocol: Protocol = protocol.parse().ok()?;
        let (ports, peer) = match rest.split_once(' ') {
            Some((ports, peer)) => (Some(parse_ports(ports)?), peer),
            None => (None, rest),
        };
        Some(Self { protocol, ports, peer: Peer::parse(peer), description: description.to_owned() })
    }
}

fn parse_ports(text: &str) -> Option<(i32, i32)> {
    if let Ok(port) = text.parse() {
        return Some((port, port));
    }
    let (from, to) = text.split_once('/').or_else(|| text.split_once('-'))?;
    from.parse().ok().zip(to.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_holds_all_that_a_call_needs() {
        for key in [
            "tcp 22 0.0.0.0/0",
            "udp 8000-8080 sg-1",
            "icmp -1/-1 pl-1",
            "icmpv6 3/4 ::/0",
            "all ::/0",
            "50 sg-1",
        ] {
            assert_eq!(Grant::from_key(key, "").unwrap().key(), key);
        }
        assert_eq!(Peer::parse("pl-1"), Peer::PrefixList("pl-1".into()));
    }
}
