//! Whether a bucket keeps old versions.

use aws_sdk_s3::types::{BucketVersioningStatus, VersioningConfiguration};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Setting, call, is_enabled};
use crate::{
    aws::Aws,
    plan::{Failure, Fields},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Versioning {
    Enabled,
    Suspended,
}

impl Setting for Versioning {
    const FIELD: &'static str = "versioning";

    /// A read of `Suspended` is never taken for a flicker, as an expiry rule would delete for good meanwhile.
    fn lay_out(&self, fields: &mut Fields) {
        fields.set(Self::FIELD, self);
    }

    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let answer =
            aws.read("s3:GetBucketVersioning", call!(aws.get_bucket_versioning(bucket)).send()).await?;
        Ok(if is_enabled(answer.status()) { Self::Enabled } else { Self::Suspended })
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        let status = match self {
            Self::Enabled => BucketVersioningStatus::Enabled,
            Self::Suspended => BucketVersioningStatus::Suspended,
        };
        let configuration = VersioningConfiguration::builder().status(status).build();
        let call = call!(aws.put_bucket_versioning(bucket)).versioning_configuration(configuration);
        aws.write("s3:PutBucketVersioning", call.send()).await.map(drop)
    }
}
