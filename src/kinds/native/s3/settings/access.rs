//! Who may use a bucket: its policy, its public access block, and whether ACLs count.

use aws_sdk_s3::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Setting, call, layout};
use crate::{
    aws::{Aws, OrMissing, Policy},
    kinds::native::members,
    plan::{Change, Failure, Fields},
};

const MAX_POLICY_SIZE: usize = 20_480;

impl Setting for Policy {
    const FIELD: &'static str = "policy";

    fn lay_out(&self, fields: &mut Fields) {
        fields.set(Self::FIELD, self.canonical()).grants(self.allows()).limits(true);
    }

    fn check(&self) -> Result<(), String> {
        self.check_size(Self::FIELD, MAX_POLICY_SIZE)
    }

    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let answer = aws.read("s3:GetBucketPolicy", call!(aws.get_bucket_policy(bucket)).send()).await;
        Self::from_aws(answer.or_missing("NoSuchBucketPolicy")?.and_then(|answer| answer.policy).as_deref())
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        if self.is_empty() {
            let call = call!(aws.delete_bucket_policy(bucket));
            return aws.write("s3:DeleteBucketPolicy", call.send()).await.map(drop);
        }
        let call = call!(aws.put_bucket_policy(bucket)).policy(self.to_json());
        aws.write("s3:PutBucketPolicy", call.send())
            .await
            .map(drop)
            .map_err(|failure| self.explain_refusal(failure))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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

impl Setting for PublicAccessBlock {
    const FIELD: &'static str = "publicAccessBlock";

    fn lay_out(&self, fields: &mut Fields) {
        for (name, is_on) in members::members(self) {
            fields.set(format!("{}.{name}", Self::FIELD), &is_on).limits(is_on == true);
        }
    }

    fn over(&self, present: Self, changes: &[Change]) -> Result<Self, Failure> {
        layout::with_members_changed(Self::FIELD, present, changes)
    }

    /// A bucket with no configuration has every switch off.
    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let call = call!(aws.get_public_access_block(bucket));
        let answer = aws.read("s3:GetBucketPublicAccessBlock", call.send()).await;
        let answer = answer.or_missing("NoSuchPublicAccessBlockConfiguration")?;
        let block = answer.and_then(|answer| answer.public_access_block_configuration);
        let is_on = |switch: fn(&sdk::PublicAccessBlockConfiguration) -> Option<bool>| {
            Some(block.as_ref().and_then(switch).unwrap_or(false))
        };
        Ok(Self {
            block_public_acls: is_on(|block| block.block_public_acls),
            block_public_policy: is_on(|block| block.block_public_policy),
            ignore_public_acls: is_on(|block| block.ignore_public_acls),
            restrict_public_buckets: is_on(|block| block.restrict_public_buckets),
        })
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        let block = sdk::PublicAccessBlockConfiguration::builder()
            .set_block_public_acls(self.block_public_acls)
            .set_block_public_policy(self.block_public_policy)
            .set_ignore_public_acls(self.ignore_public_acls)
            .set_restrict_public_buckets(self.restrict_public_buckets);
        let call =
            call!(aws.put_public_access_block(bucket)).public_access_block_configuration(block.build());
        aws.write("s3:PutBucketPublicAccessBlock", call.send()).await.map(drop)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("enum" = ["BucketOwnerEnforced", "BucketOwnerPreferred", "ObjectWriter"]))]
pub struct ObjectOwnership(String);

impl Setting for ObjectOwnership {
    const FIELD: &'static str = "objectOwnership";

    fn lay_out(&self, fields: &mut Fields) {
        fields.set(Self::FIELD, self).limits(self.0 == "BucketOwnerEnforced");
    }

    /// A bucket with no ownership controls behaves as ObjectWriter.
    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let call = call!(aws.get_bucket_ownership_controls(bucket));
        let answer = aws.read("s3:GetBucketOwnershipControls", call.send()).await;
        let answer = answer.or_missing("OwnershipControlsNotFoundError")?;
        let rule = answer.and_then(|answer| answer.ownership_controls?.rules.pop());
        Ok(Self(rule.map_or(sdk::ObjectOwnership::ObjectWriter, |rule| rule.object_ownership).to_string()))
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        let rule = sdk::OwnershipControlsRule::builder().object_ownership(self.0.as_str().into()).build()?;
        let controls = sdk::OwnershipControls::builder().rules(rule).build()?;
        let call = call!(aws.put_bucket_ownership_controls(bucket)).ownership_controls(controls);
        aws.write("s3:PutBucketOwnershipControls", call.send()).await.map(drop)
    }
}
