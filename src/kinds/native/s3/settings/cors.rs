//! Which other sites a browser lets use a bucket.

use aws_sdk_s3::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Setting, call};
use crate::{
    aws::{Aws, OrMissing},
    plan::Failure,
};

pub type CorsRules = Vec<CorsRule>;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CorsRule {
    /// A name for the rule.
    #[schemars(length(max = 255))]
    id: Option<String>,
    /// The origins, such as https://*.example.com.
    #[schemars(length(min = 1, max = 1000))]
    allowed_origins: Vec<String>,
    /// Any of GET, PUT, POST, DELETE and HEAD.
    #[schemars(length(min = 1, max = 5), inner(pattern("^(GET|PUT|POST|DELETE|HEAD)$")))]
    allowed_methods: Vec<String>,
    /// The headers that a request may have.
    #[schemars(length(max = 1000))]
    allowed_headers: Option<Vec<String>>,
    /// The headers of a response that a script may read.
    #[schemars(length(max = 1000))]
    expose_headers: Option<Vec<String>>,
    /// How long a browser may remember the answer to a preflight request.
    #[schemars(range(min = 0, max = 2_147_483_647))]
    max_age_seconds: Option<i32>,
}

impl Setting for CorsRules {
    const FIELD: &'static str = "corsRules";

    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let answer = aws.read("s3:GetBucketCORS", call!(aws.get_bucket_cors(bucket)).send()).await;
        let rules = answer.or_missing("NoSuchCORSConfiguration")?.and_then(|answer| answer.cors_rules);
        let rules = rules.into_iter().flatten().map(|rule| CorsRule {
            id: rule.id,
            allowed_origins: rule.allowed_origins,
            allowed_methods: rule.allowed_methods,
            allowed_headers: rule.allowed_headers,
            expose_headers: rule.expose_headers,
            max_age_seconds: rule.max_age_seconds,
        });
        Ok(rules.collect())
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        const ACTION: &str = "s3:PutBucketCORS";
        if self.is_empty() {
            return aws.write(ACTION, call!(aws.delete_bucket_cors(bucket)).send()).await.map(drop);
        }
        let mut configuration = sdk::CorsConfiguration::builder();
        for rule in self.iter().cloned() {
            let rule = sdk::CorsRule::builder()
                .set_id(rule.id.filter(|id| !id.is_empty()))
                .set_allowed_origins(Some(rule.allowed_origins))
                .set_allowed_methods(Some(rule.allowed_methods))
                .set_allowed_headers(rule.allowed_headers)
                .set_expose_headers(rule.expose_headers)
                .set_max_age_seconds(rule.max_age_seconds);
            configuration = configuration.cors_rules(rule.build()?);
        }
        let call = call!(aws.put_bucket_cors(bucket)).cors_configuration(configuration.build()?);
        aws.write(ACTION, call.send()).await.map(drop)
    }
}
