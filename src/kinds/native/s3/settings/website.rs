//! A bucket as a static website.

use aws_sdk_s3::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Setting, call, choice, layout, require, require_nothing_if_off, text};
use crate::{
    aws::{Aws, OrMissing},
    plan::{Failure, Fields},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Website {
    /// With false, and no other field, there is no website.
    enabled: Option<bool>,
    /// What is served for a folder, such as index.html.
    #[schemars(length(min = 1, max = 1024), pattern("^[^/]+$"))]
    index_document: Option<String>,
    /// The key of the page that is served for a 4xx error.
    #[schemars(length(min = 1, max = 1024))]
    error_document: Option<String>,
    /// Redirects, of which the first that matches applies.
    #[serde(default)]
    #[schemars(length(max = 50))]
    routing_rules: Vec<RoutingRule>,
    /// Instead of all the above: where every request is sent.
    redirect_all_requests_to: Option<Host>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Host {
    /// The host's name.
    #[schemars(length(min = 1, max = 255))]
    host_name: String,
    /// Default: that of the request.
    #[schemars(extend("enum" = ["http", "https"]))]
    protocol: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct RoutingRule {
    /// The requests to redirect. Default: all.
    #[serde(default)]
    condition: Condition,
    /// Where they go.
    redirect: Redirect,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Condition {
    /// What the key starts with.
    #[schemars(length(max = 1024))]
    key_prefix_equals: Option<String>,
    /// The error that the request met, such as "404".
    #[schemars(pattern("^[45][0-9]{2}$"))]
    http_error_code_returned_equals: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Redirect {
    /// Default: that of the request.
    #[schemars(length(min = 1, max = 255))]
    host_name: Option<String>,
    /// Default: that of the request.
    #[schemars(extend("enum" = ["http", "https"]))]
    protocol: Option<String>,
    /// The status of the answer, such as "302".
    #[schemars(pattern("^3[0-9]{2}$"))]
    http_redirect_code: Option<String>,
    /// What takes the place of keyPrefixEquals in the key.
    #[schemars(length(max = 1024))]
    replace_key_prefix_with: Option<String>,
    /// Instead: what takes the place of the whole key.
    #[schemars(length(min = 1, max = 1024))]
    replace_key_with: Option<String>,
}

impl RoutingRule {
    fn from_sdk(rule: sdk::RoutingRule) -> Self {
        Self {
            condition: rule.condition.map_or_else(Condition::default, |condition| Condition {
                key_prefix_equals: condition.key_prefix_equals,
                http_error_code_returned_equals: condition.http_error_code_returned_equals,
            }),
            redirect: rule.redirect.map_or_else(Redirect::default, |redirect| Redirect {
                host_name: redirect.host_name,
                protocol: text(redirect.protocol),
                http_redirect_code: redirect.http_redirect_code,
                replace_key_prefix_with: redirect.replace_key_prefix_with,
                replace_key_with: redirect.replace_key_with,
            }),
        }
    }

    fn to_sdk(&self) -> sdk::RoutingRule {
        let Self { condition, redirect } = self.clone();
        let condition = (!layout::is_empty(&condition)).then(|| {
            sdk::Condition::builder()
                .set_key_prefix_equals(condition.key_prefix_equals)
                .set_http_error_code_returned_equals(condition.http_error_code_returned_equals)
                .build()
        });
        let redirect = sdk::Redirect::builder()
            .set_host_name(redirect.host_name)
            .set_protocol(choice(&redirect.protocol))
            .set_http_redirect_code(redirect.http_redirect_code)
            .set_replace_key_prefix_with(redirect.replace_key_prefix_with)
            .set_replace_key_with(redirect.replace_key_with);
        sdk::RoutingRule::builder().set_condition(condition).redirect(redirect.build()).build()
    }
}

impl Setting for Website {
    const FIELD: &'static str = "website";

    fn lay_out(&self, fields: &mut Fields) {
        fields.set(Self::FIELD, layout::canonical(&Self { enabled: None, ..self.clone() }));
    }

    fn check(&self) -> Result<(), String> {
        require_nothing_if_off(self.enabled, self)?;
        let serves =
            !layout::is_empty(&Self { enabled: None, redirect_all_requests_to: None, ..self.clone() });
        require(!serves || self.redirect_all_requests_to.is_none(), || {
            "website.redirectAllRequestsTo cannot go with any other field".to_owned()
        })?;
        let is_complete = self.index_document.is_some() || self.redirect_all_requests_to.is_some();
        require(is_complete || layout::is_empty(self), || "website needs an indexDocument".to_owned())
    }

    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let answer = aws.read("s3:GetBucketWebsite", call!(aws.get_bucket_website(bucket)).send()).await;
        Ok(answer.or_missing("NoSuchWebsiteConfiguration")?.map_or_else(Self::default, |site| Self {
            enabled: None,
            index_document: site.index_document.map(|index| index.suffix),
            error_document: site.error_document.map(|error| error.key),
            routing_rules: site.routing_rules.into_iter().flatten().map(RoutingRule::from_sdk).collect(),
            redirect_all_requests_to: site
                .redirect_all_requests_to
                .map(|host| Host { host_name: host.host_name, protocol: text(host.protocol) }),
        }))
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        if layout::is_empty(self) {
            let call = call!(aws.delete_bucket_website(bucket));
            return aws.write("s3:DeleteBucketWebsite", call.send()).await.map(drop);
        }
        let mut site = sdk::WebsiteConfiguration::builder();
        if let Some(suffix) = &self.index_document {
            site = site.index_document(sdk::IndexDocument::builder().suffix(suffix).build()?);
        }
        if let Some(key) = &self.error_document {
            site = site.error_document(sdk::ErrorDocument::builder().key(key).build()?);
        }
        for rule in &self.routing_rules {
            site = site.routing_rules(rule.to_sdk());
        }
        if let Some(Host { host_name, protocol }) = &self.redirect_all_requests_to {
            let host =
                sdk::RedirectAllRequestsTo::builder().host_name(host_name).set_protocol(choice(protocol));
            site = site.redirect_all_requests_to(host.build()?);
        }
        let call = call!(aws.put_bucket_website(bucket)).website_configuration(site.build());
        aws.write("s3:PutBucketWebsite", call.send()).await.map(drop)
    }
}
