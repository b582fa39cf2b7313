//! Where a bucket's access logs go.

use aws_sdk_s3::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Setting, call, layout, passing_if, require, require_nothing_if_off};
use crate::{
    api::Ref,
    aws::Aws,
    plan::{Failure, Fields},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Logging {
    /// With false, and no other field, nothing is logged.
    enabled: Option<bool>,
    /// The Bucket that gets the logs. Its ID is its name in AWS, and its policy has to let logging.s3.amazonaws.com write.
    pub target_bucket: Option<Ref>,
    /// What the key of each log starts with.
    #[schemars(length(max = 512))]
    target_prefix: Option<String>,
    /// Partitions the logs' keys by account, region, bucket and this date.
    #[schemars(extend("enum" = ["EventTime", "DeliveryTime"]))]
    partition_date_source: Option<String>,
}

impl Setting for Logging {
    const FIELD: &'static str = "logging";

    fn lay_out(&self, fields: &mut Fields) {
        let target_bucket = self.target_bucket.as_ref().map(|target| Ref::to_id(target.as_str()));
        let value = layout::canonical(&Self { enabled: None, target_bucket, ..self.clone() });
        fields.set(Self::FIELD, value).refers_to(&self.target_bucket).flickers();
    }

    fn check(&self) -> Result<(), String> {
        require_nothing_if_off(self.enabled, self)?;
        require(self.target_bucket.is_some() || layout::is_empty(self), || {
            "logging needs a targetBucket".to_owned()
        })
    }

    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let Some(logging) = get(aws, bucket).await? else { return Ok(Self::default()) };
        let partitions = logging.target_object_key_format.and_then(|format| format.partitioned_prefix);
        let source =
            partitions.map(|by| by.partition_date_source.unwrap_or(sdk::PartitionDateSource::EventTime));
        Ok(Self {
            enabled: None,
            target_bucket: Some(Ref::to_id(logging.target_bucket)),
            target_prefix: Some(logging.target_prefix),
            partition_date_source: source.map(|source| source.to_string()),
        })
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        let mut status = sdk::BucketLoggingStatus::builder();
        if let Some(target) = &self.target_bucket {
            let format = self.partition_date_source.as_deref().map(|source| {
                let partitions = sdk::PartitionedPrefix::builder().partition_date_source(source.into());
                sdk::TargetObjectKeyFormat::builder().partitioned_prefix(partitions.build()).build()
            });
            // A spec has no words for who may read the logs, so that stays as it is.
            let present = get(aws, bucket).await?.filter(|present| present.target_bucket == target.as_str());
            let logging = sdk::LoggingEnabled::builder()
                .set_target_grants(present.and_then(|present| present.target_grants))
                .target_bucket(target.as_str())
                .target_prefix(self.target_prefix.as_deref().unwrap_or_default())
                .set_target_object_key_format(format);
            status = status.logging_enabled(logging.build()?);
        }
        let call = call!(aws.put_bucket_logging(bucket)).bucket_logging_status(status.build());
        let answer = aws.write("s3:PutBucketLogging", call.send()).await;
        answer
            .map(drop)
            .map_err(|failure| passing_if(failure, |it| it.has_code("InvalidTargetBucketForLogging")))
    }
}

async fn get(aws: &Aws, bucket: &str) -> Result<Option<sdk::LoggingEnabled>, Failure> {
    Ok(aws.read("s3:GetBucketLogging", call!(aws.get_bucket_logging(bucket)).send()).await?.logging_enabled)
}
