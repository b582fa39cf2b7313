//! The settings of the instance metadata service.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::native::members;

pub const METADATA: &str = "metadataOptions";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MetadataOptions {
    /// Whether callers need a session token (IMDSv2). A new instance or template gets required unless this says otherwise.
    #[schemars(extend("enum" = ["required", "optional"]))]
    pub http_tokens: Option<String>,
    /// Whether the service answers at all. On an Instance, the other options apply only while it does.
    #[schemars(extend("enum" = ["enabled", "disabled"]))]
    pub http_endpoint: Option<String>,
    /// How many network hops a token may travel. Containers need 2.
    #[schemars(range(min = 1, max = 64))]
    pub http_put_response_hop_limit: Option<i32>,
    /// Whether the service answers on IPv6.
    #[schemars(extend("enum" = ["enabled", "disabled"]))]
    pub http_protocol_ipv6: Option<String>,
    /// Whether the instance can read its own tags. No tag key may then hold a slash or a space.
    #[schemars(extend("enum" = ["enabled", "disabled"]))]
    pub instance_metadata_tags: Option<String>,
}

impl MetadataOptions {
    pub fn for_new_resource(wanted: Option<&Self>) -> Self {
        let mut options = wanted.cloned().unwrap_or_default();
        options.http_tokens.get_or_insert_with(|| "required".to_owned());
        options
    }

    /// What a new resource has. The hop limit depends on the image, so it is left as it is.
    pub fn initial() -> Self {
        let text = |text: &str| Some(text.to_owned());
        Self {
            http_endpoint: text("enabled"),
            http_protocol_ipv6: text("disabled"),
            instance_metadata_tags: text("disabled"),
            ..Self::for_new_resource(None)
        }
    }

    pub fn is_disabled(&self) -> bool {
        self.http_endpoint.as_deref() == Some("disabled")
    }

    /// What an instance takes: with the service off, AWS refuses the other options.
    pub fn in_effect(self) -> Self {
        if self.is_disabled() { Self { http_endpoint: self.http_endpoint, ..Self::default() } } else { self }
    }

    /// `present`, with what `wanted` has at each path that is `due`.
    pub fn overlaid(present: Option<&Self>, wanted: Option<&Self>, due: impl Fn(&str) -> bool) -> Self {
        let [present, wanted] = [present, wanted].map(|options| options.cloned().unwrap_or_default());
        members::overlaid(&present, &wanted, |name| due(&format!("{METADATA}.{name}")))
    }
}

/// Reads any of the SDK's types for these settings, which share their members but no trait.
macro_rules! read_metadata_options {
    ($options:expr) => {
        $crate::kinds::native::ec2::launch::MetadataOptions {
            http_tokens: $options.http_tokens().map(ToString::to_string),
            http_endpoint: $options.http_endpoint().map(ToString::to_string),
            http_put_response_hop_limit: $options.http_put_response_hop_limit(),
            http_protocol_ipv6: $options.http_protocol_ipv6().map(ToString::to_string),
            instance_metadata_tags: $options.instance_metadata_tags().map(ToString::to_string),
        }
    };
}

/// Fills any of the SDK's builders for these settings.
macro_rules! with_metadata_options {
    ($builder:expr, $options:expr) => {
        $builder
            .set_http_tokens($options.http_tokens.as_deref().map(Into::into))
            .set_http_endpoint($options.http_endpoint.as_deref().map(Into::into))
            .set_http_put_response_hop_limit($options.http_put_response_hop_limit)
            .set_http_protocol_ipv6($options.http_protocol_ipv6.as_deref().map(Into::into))
            .set_instance_metadata_tags($options.instance_metadata_tags.as_deref().map(Into::into))
    };
}

pub(crate) use read_metadata_options;
pub(crate) use with_metadata_options;
