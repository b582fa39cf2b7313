//! A general purpose S3 bucket.

use aws_sdk_s3::types::{BucketVersioningStatus, CreateBucketConfiguration, VersioningConfiguration};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{lookup, public_access::PublicAccessBlock, tags};
use crate::{
    api::IfMissing,
    aws::Aws,
    kinds::{Create, Kind, Listing, Permissions, Query, Resource, TagEdit, Update},
    plan::{Failure, FailureClass, Fields, Identity, KindInfo},
};

pub struct Bucket;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BucketSpec {
    /// The name in AWS, unique across all accounts. Default: the object's name and a short hash. Fixed.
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
    name: Option<String>,
    /// Whether old versions of objects are kept. A bucket that never had versioning counts as Suspended.
    versioning: Option<Versioning>,
    /// What keeps the bucket from being made public. A switch that is left out keeps its value, which for a new bucket is on.
    public_access_block: Option<PublicAccessBlock>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
enum Versioning {
    Enabled,
    Suspended,
}

impl Kind for Bucket {
    type Spec = BucketSpec;

    const INFO: KindInfo = KindInfo {
        name: "Bucket",
        plural: "buckets",
        description: "A general purpose S3 bucket. Stayput never empties one.",
        identity: Identity::Name,
        global: false,
        takes_token: false,
        holds_data: true,
        if_missing: IfMissing::Recreate,
    };

    const LISTING: Listing = Listing::ByName;

    const PERMISSIONS: Permissions = Permissions {
        read: &[
            "s3:ListAllMyBuckets",
            "s3:GetBucketTagging",
            "s3:GetBucketVersioning",
            "s3:GetBucketPublicAccessBlock",
        ],
        write: &[
            "s3:CreateBucket",
            "s3:TagResource",
            "s3:PutBucketTagging",
            "s3:PutBucketVersioning",
            "s3:PutBucketPublicAccessBlock",
            "s3:DeleteBucket",
        ],
    };

    fn fields(spec: &BucketSpec, fields: &mut Fields) {
        fields.set("name", &spec.name).fixed();
        fields.set("versioning", spec.versioning);
        spec.public_access_block.clone().unwrap_or_default().lay_out(fields);
    }

    async fn list(aws: &Aws, query: Query<'_>) -> Result<Vec<Resource<BucketSpec>>, Failure> {
        let Query::Ids(names) = query else {
            return Err(Failure::new(FailureClass::Rejected, "S3 cannot list buckets by tag"));
        };
        let mut buckets = Vec::new();
        for name in names {
            let spec = BucketSpec { name: Some(name.clone()), ..BucketSpec::default() };
            buckets.extend(lookup::find(aws, name).await?.map(|found| Resource::new(found, spec)));
        }
        Ok(buckets)
    }

    async fn names(aws: &Aws) -> Result<Vec<String>, Failure> {
        lookup::names(aws).await
    }

    async fn inspect(
        aws: &Aws,
        bucket: &mut Resource<BucketSpec>,
        wanted: Option<&BucketSpec>,
    ) -> Result<(), Failure> {
        if bucket.found.foreign {
            return Ok(());
        }
        let name = &bucket.found.id;
        if wanted.is_none_or(|wanted| wanted.versioning.is_some()) {
            let call = aws.s3.get_bucket_versioning().bucket(name).expected_bucket_owner(aws.account());
            bucket.spec.versioning = match aws.read("s3:GetBucketVersioning", call.send()).await?.status {
                Some(BucketVersioningStatus::Enabled) => Some(Versioning::Enabled),
                _ => Some(Versioning::Suspended),
            };
        }
        if wanted.is_none_or(|wanted| wanted.public_access_block.is_some()) {
            bucket.spec.public_access_block = Some(PublicAccessBlock::read(aws, name).await?);
        }
        Ok(())
    }

    async fn create(aws: &Aws, create: Create<'_, BucketSpec>) -> Result<String, Failure> {
        // S3 refuses its first region as a location constraint.
        let location = (aws.region() != "us-east-1").then(|| aws.region().into());
        let configuration = CreateBucketConfiguration::builder()
            .set_location_constraint(location)
            .set_tags(Some(tags::to_sdk(create.tags)?));
        let call =
            aws.s3.create_bucket().bucket(create.name).create_bucket_configuration(configuration.build());
        aws.write("s3:CreateBucket", call.send()).await?;
        Ok(create.name.to_owned())
    }

    async fn update(aws: &Aws, update: Update<'_, BucketSpec>) -> Result<(), Failure> {
        let name = update.id();
        if let Some(versioning) = update.wanted.versioning.filter(|_| update.touches("versioning")) {
            put_versioning(aws, name, versioning).await?;
        }
        if update.touches("publicAccessBlock") {
            let present = match &update.present.spec.public_access_block {
                Some(present) => present.clone(),
                None => PublicAccessBlock::read(aws, name).await?,
            };
            present.changed_by(update.changes).put(aws, name).await?;
        }
        Ok(())
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        tags::edit(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&BucketSpec>) -> Result<(), Failure> {
        let call = aws.s3.delete_bucket().bucket(id).expected_bucket_owner(aws.account());
        aws.write("s3:DeleteBucket", call.send()).await.map(drop)
    }
}

async fn put_versioning(aws: &Aws, bucket: &str, versioning: Versioning) -> Result<(), Failure> {
    let status = match versioning {
        Versioning::Enabled => BucketVersioningStatus::Enabled,
        Versioning::Suspended => BucketVersioningStatus::Suspended,
    };
    let call = aws
        .s3
        .put_bucket_versioning()
        .bucket(bucket)
        .expected_bucket_owner(aws.account())
        .versioning_configuration(VersioningConfiguration::builder().status(status).build());
    aws.write("s3:PutBucketVersioning", call.send()).await.map(drop)
}
