//! What a bucket should be.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::settings::{
    CorsRules, Encryption, Lifecycle, Logging, Notifications, ObjectLock, ObjectOwnership, PublicAccessBlock,
    Replication, Versioning, Website,
};
use crate::aws::Policy;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BucketSpec {
    /// The name in AWS, unique across all accounts. Default: the object's name and a short hash, which differs between accounts. Fixed.
    #[schemars(length(min = 3, max = 63), extend("x-kubernetes-validations" = [
        {
            "rule": "self.matches('^[a-z0-9][a-z0-9.-]*[a-z0-9]$') && !self.contains('..')",
            "message": "must be lower-case letters, digits, hyphens and single dots, with a letter or digit at each end",
        },
        {
            "rule": "!self.matches('^[0-9]+([.][0-9]+){3}$')",
            "message": "must not look like an IP address",
        },
        {
            "rule": "!self.matches('^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|[.]mrap|--x-s3|--table-s3)$')",
            "message": "must not have a prefix or suffix that S3 reserves, such as xn-- or -s3alias",
        },
    ]))]
    pub name: Option<String>,
    /// Whether old versions of objects are kept. A bucket that never had versioning counts as Suspended.
    pub versioning: Option<Versioning>,
    /// How new objects are encrypted. A field that is left out keeps its value.
    pub encryption: Option<Encryption>,
    /// What keeps the bucket from being made public. A switch that is left out keeps its value, which for a new bucket is on.
    pub public_access_block: Option<PublicAccessBlock>,
    /// Who owns uploaded objects. BucketOwnerEnforced, as on a new bucket, turns ACLs off.
    pub object_ownership: Option<ObjectOwnership>,
    /// The bucket policy, as YAML or a JSON string of up to 20 KB; "" for none.
    pub policy: Option<Policy>,
    /// When objects move to other storage classes, and expire; {rules: []} for never.
    pub lifecycle: Option<Lifecycle>,
    /// Which other sites a browser lets use the bucket. The first rule that matches applies.
    #[schemars(length(max = 100))]
    pub cors_rules: Option<CorsRules>,
    /// Where access logs go; {enabled: false} for nowhere.
    pub logging: Option<Logging>,
    /// Who is told of events. All of it is managed together: whoever is left out is not told; {eventBridge: false} for nobody.
    pub notifications: Option<Notifications>,
    /// The bucket as a static website; {enabled: false} for none.
    pub website: Option<Website>,
    /// Where new objects are copied to; {rules: []} for nowhere. It needs versioning: Enabled.
    pub replication: Option<Replication>,
    /// What keeps objects from being deleted or overwritten. It needs versioning: Enabled.
    pub object_lock: Option<ObjectLock>,
    /// Whether a bucket that is deleted or replaced under deletionPolicy: Delete first loses every object and version in it, for good. Locked objects are never forced.
    pub force_destroy: Option<bool>,
}
