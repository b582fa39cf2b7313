//! The four switches that keep a bucket from being made public.

use aws_sdk_s3::types::PublicAccessBlockConfiguration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    aws::{Aws, OrMissing},
    plan::{Change, Failure, Fields},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PublicAccessBlock {
    /// Whether S3 refuses new public ACLs.
    block_public_acls: Option<bool>,
    /// Whether S3 refuses a bucket policy that allows public access.
    block_public_policy: Option<bool>,
    /// Whether S3 ignores the public ACLs that exist.
    ignore_public_acls: Option<bool>,
    /// Whether a bucket with a public policy is open only to this account and to AWS services.
    restrict_public_buckets: Option<bool>,
}

impl PublicAccessBlock {
    pub fn lay_out(mut self, fields: &mut Fields) {
        for (path, switch) in self.switches() {
            fields.set(path, *switch);
        }
    }

    /// A bucket with no configuration has every switch off.
    pub async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let call = aws.s3.get_public_access_block().bucket(bucket).expected_bucket_owner(aws.account());
        let answer = aws.read("s3:GetBucketPublicAccessBlock", call.send()).await;
        let answer = answer.or_missing("NoSuchPublicAccessBlockConfiguration")?;
        let block = answer.and_then(|answer| answer.public_access_block_configuration);
        let is_on = |switch: fn(&PublicAccessBlockConfiguration) -> Option<bool>| {
            Some(block.as_ref().and_then(switch).unwrap_or(false))
        };
        Ok(Self {
            block_public_acls: is_on(|block| block.block_public_acls),
            block_public_policy: is_on(|block| block.block_public_policy),
            ignore_public_acls: is_on(|block| block.ignore_public_acls),
            restrict_public_buckets: is_on(|block| block.restrict_public_buckets),
        })
    }

    /// A put turns off any switch that it leaves out, so it has to start from the present ones.
    pub fn changed_by(mut self, changes: &[Change]) -> Self {
        for (path, switch) in self.switches() {
            let change = changes.iter().find(|change| change.path == path);
            *switch = change.and_then(|change| change.desired.as_ref()?.as_bool()).or(*switch);
        }
        self
    }

    pub async fn put(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        let block = PublicAccessBlockConfiguration::builder()
            .set_block_public_acls(self.block_public_acls)
            .set_block_public_policy(self.block_public_policy)
            .set_ignore_public_acls(self.ignore_public_acls)
            .set_restrict_public_buckets(self.restrict_public_buckets);
        let call = aws
            .s3
            .put_public_access_block()
            .bucket(bucket)
            .expected_bucket_owner(aws.account())
            .public_access_block_configuration(block.build());
        aws.write("s3:PutBucketPublicAccessBlock", call.send()).await.map(drop)
    }

    fn switches(&mut self) -> [(&'static str, &mut Option<bool>); 4] {
        [
            ("publicAccessBlock.blockPublicAcls", &mut self.block_public_acls),
            ("publicAccessBlock.blockPublicPolicy", &mut self.block_public_policy),
            ("publicAccessBlock.ignorePublicAcls", &mut self.ignore_public_acls),
            ("publicAccessBlock.restrictPublicBuckets", &mut self.restrict_public_buckets),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Cause;

    #[test]
    fn a_switch_that_is_not_changed_keeps_its_value() {
        let present = PublicAccessBlock {
            block_public_acls: Some(true),
            ignore_public_acls: Some(true),
            ..Default::default()
        };
        let change = Change::new("publicAccessBlock.ignorePublicAcls", None, None, Cause::Edit);
        let next = present.clone().changed_by(&[Change { desired: Some(false.into()), ..change }]);
        assert_eq!(next, PublicAccessBlock { ignore_public_acls: Some(false), ..present });
    }
}
