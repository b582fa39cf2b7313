//! CIDR blocks, read in any spelling and held in the one that AWS returns.

use std::{borrow::Cow, fmt, str::FromStr};

use ipnet::{Ipv4Net, Ipv6Net};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

macro_rules! cidr {
    ($name:ident, $net:ty, $family:literal, $example:literal) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub struct $name($net);

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let net: $net = text
                    .parse()
                    .map_err(|_| format!("{text:?} is not a CIDR block such as {}", $example))?;
                Ok(Self(net.trunc()))
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(cidr: $name) -> String {
                cidr.to_string()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({
                    "type": "string",
                    "maxLength": 49,
                    "x-kubernetes-validations": [{
                        "rule": format!("isCIDR(self) && cidr(self).ip().family() == {}", $family),
                        "message": format!("must be an IPv{} CIDR block such as {}", $family, $example),
                    }],
                })
            }
        }
    };
}

cidr!(Ipv4Cidr, Ipv4Net, 4, "10.0.0.0/16");
cidr!(Ipv6Cidr, Ipv6Net, 6, "2001:db8::/56");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_bits_and_capitals_are_dropped_as_aws_drops_them() {
        let v4: Ipv4Cidr = "100.68.0.18/18".parse().unwrap();
        let v6: Ipv6Cidr = "2001:DB8:0:0::1/56".parse().unwrap();
        assert_eq!(v4.to_string(), "100.68.0.0/18");
        assert_eq!(v6.to_string(), "2001:db8::/56");
    }
}
