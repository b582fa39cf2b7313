//! A general purpose S3 bucket.

use std::collections::BTreeMap;

use aws_sdk_s3::types::{BucketNamespace, CreateBucketConfiguration};
use serde_json::{Value, json};

use super::{
    contents, lookup,
    settings::{
        Encryption, Lifecycle, ObjectLock, ObjectOwnership, PublicAccessBlock, Replication, Setting,
        Versioning, filter::tags_to_sdk,
    },
    spec::BucketSpec,
    tags, update,
};
use crate::{
    api::AppliedByPath,
    aws::{Aws, Policy},
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Emit, Kind, KindInfo, Listing, Query, RefSlot, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{
        Capabilities, Failure, FailureClass, Fields, ResourceMeta,
        diff::fields::{TAGS, top_level},
    },
};

pub struct Bucket;

/// Calls `$step!` with each setting's field.
macro_rules! each_setting {
    ($step:ident) => {
        $step!(versioning);
        $step!(encryption);
        $step!(public_access_block);
        $step!(object_ownership);
        $step!(policy);
        $step!(lifecycle);
        $step!(cors_rules);
        $step!(logging);
        $step!(notifications);
        $step!(website);
        $step!(replication);
        $step!(object_lock);
    };
}

impl Kind for Bucket {
    type Spec = BucketSpec;

    const INFO: KindInfo = KindInfo {
        name: "Bucket",
        plural: "buckets",
        description: "A general purpose S3 bucket. Stayput never empties one without forceDestroy.",
    };

    const CAPABILITIES: Capabilities = Capabilities {
        holds_data: true,
        shares_names: true,
        access_fields: &[PublicAccessBlock::FIELD, Policy::FIELD],
        reserved_prefixes: &["xn--", "sthree-", "amzn-s3-demo-"],
        ..Capabilities::NAME_AS_ID
    };

    const LISTING: Listing = Listing::ByName;

    const ARNS_AT_CREATE: &'static [&'static str] = &["encryption"];
    const EVENTS: Events = Events::of(
        "s3",
        &["*Bucket*", "*Configuration", "*PublicAccessBlock", "TagResource", "UntagResource"],
        &["bucketName", "resourceArn"],
    );

    const PERMISSIONS: Permissions = Permissions {
        read: &[
            "s3:ListAllMyBuckets",
            "s3:GetBucketTagging",
            "s3:GetBucketVersioning",
            "s3:GetEncryptionConfiguration",
            "s3:GetBucketPublicAccessBlock",
            "s3:GetBucketOwnershipControls",
            "s3:GetBucketPolicy",
            "s3:GetLifecycleConfiguration",
            "s3:GetBucketCORS",
            "s3:GetBucketLogging",
            "s3:GetBucketNotification",
            "s3:GetBucketWebsite",
            "s3:GetReplicationConfiguration",
            "s3:GetBucketObjectLockConfiguration",
        ],
        write: &[
            "s3:CreateBucket",
            "s3:TagResource",
            "s3:UntagResource",
            "s3:PutBucketTagging",
            "s3:PutBucketVersioning",
            "s3:PutEncryptionConfiguration",
            "s3:PutBucketPublicAccessBlock",
            "s3:PutBucketOwnershipControls",
            "s3:PutBucketPolicy",
            "s3:PutLifecycleConfiguration",
            "s3:PutBucketCORS",
            "s3:PutBucketLogging",
            "s3:PutBucketNotification",
            "s3:PutBucketWebsite",
            "s3:PutReplicationConfiguration",
            "s3:PutBucketObjectLockConfiguration",
            "s3:DeleteBucketPolicy",
            "s3:DeleteBucketWebsite",
            "iam:PassRole",
            "s3:ListBucketVersions",
            "s3:DeleteObject",
            "s3:DeleteObjectVersion",
            "s3:DeleteBucket",
        ],
    };

    fn fields(spec: &BucketSpec, fields: &mut Fields) {
        fields.set("name", &spec.name).fixed();
        macro_rules! lay_out {
            ($field:ident) => {
                spec.$field.iter().for_each(|setting| setting.lay_out(fields))
            };
        }
        each_setting!(lay_out);
        // CreateBucket carries none of the settings.
        fields.values.values_mut().for_each(|field| field.handling.set_after_create = !field.fixed);
    }

    fn initial(applied: &AppliedByPath) -> Value {
        let mut initial = json!({
            "corsRules": [],
            "encryption": {
                "sseAlgorithm": "AES256",
                "kmsMasterKeyId": "",
                "bucketKeyEnabled": false,
                "blockedEncryptionTypes": ["SSE-C"],
            },
            "lifecycle": {"rules": []},
            "logging": {"enabled": false},
            "notifications": {"eventBridge": false},
            "policy": "",
            "publicAccessBlock": {
                "blockPublicAcls": true,
                "blockPublicPolicy": true,
                "ignorePublicAcls": true,
                "restrictPublicBuckets": true,
            },
            "replication": {"rules": []},
            "website": {"enabled": false},
        });
        // S3 cannot turn the lock off again, so only the default retention goes.
        if ObjectLock::is_on(applied) {
            initial[ObjectLock::FIELD] = json!({"enabled": true});
            initial["versioning"] = json!(Versioning::Enabled);
        }
        initial
    }

    fn ref_slots(spec: &mut BucketSpec) -> Vec<RefSlot<'_>> {
        let targets = spec.logging.iter_mut().flat_map(|logging| &mut logging.target_bucket);
        targets.map(|target| RefSlot::afterwards(Self::INFO.name, target)).collect()
    }

    fn check(spec: &BucketSpec) -> Result<(), String> {
        macro_rules! check {
            ($field:ident) => {
                spec.$field.iter().try_for_each(Setting::check)?
            };
        }
        each_setting!(check);
        let needs_versioning = [
            (Replication::FIELD, spec.replication.as_ref().is_some_and(Replication::is_on)),
            (ObjectLock::FIELD, spec.object_lock.as_ref().is_some_and(|lock| lock.enabled)),
        ];
        match needs_versioning.into_iter().find(|(_, is_on)| *is_on) {
            Some((field, _)) if spec.versioning != Some(Versioning::Enabled) => {
                Err(format!("{field} needs versioning: Enabled"))
            }
            _ => Ok(()),
        }
    }

    /// What protects the data. A policy or a rule that names the old bucket would not suit the new one.
    fn portable(bucket: &mut Resource<BucketSpec>, _: &BucketSpec) -> Vec<&'static str> {
        bucket.spec.versioning.take_if(|versioning| *versioning == Versioning::Suspended);
        vec![Versioning::FIELD, Encryption::FIELD]
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, BucketSpec>) -> Result<(), Failure> {
        let Query::Ids(names) = query else {
            return Err(Failure::new(FailureClass::Rejected, "S3 cannot list buckets by tag"));
        };
        for name in names {
            let spec = BucketSpec { name: Some(name.clone()), ..BucketSpec::default() };
            if let Some(found) = lookup::find(aws, name).await? {
                emit(Resource::new(found, spec))?;
            }
        }
        Ok(())
    }

    async fn names(aws: &Aws) -> Result<Vec<String>, Failure> {
        lookup::names(aws).await
    }

    async fn inspect(
        aws: &Aws,
        bucket: &mut Resource<BucketSpec>,
        wanted: Option<&BucketSpec>,
    ) -> Result<(), Failure> {
        if bucket.meta.foreign {
            return Ok(());
        }
        macro_rules! read {
            ($field:ident) => {
                if wanted.is_none_or(|wanted| wanted.$field.is_some()) {
                    bucket.spec.$field =
                        Some(get(aws, &bucket.meta.id, wanted.and_then(|it| it.$field.as_ref())).await?);
                }
            };
        }
        each_setting!(read);
        Ok(())
    }

    async fn read_access(
        aws: &Aws,
        wanted: BTreeMap<String, BucketSpec>,
    ) -> Result<BTreeMap<String, BucketSpec>, Failure> {
        let mut buckets = BTreeMap::new();
        for (name, BucketSpec { public_access_block, policy, .. }) in wanted {
            let access = BucketSpec { public_access_block, policy, ..BucketSpec::default() };
            let meta = ResourceMeta { id: name.clone(), ..ResourceMeta::default() };
            let mut bucket = Resource::new(meta, BucketSpec::default());
            Self::inspect(aws, &mut bucket, Some(&access)).await?;
            buckets.insert(name, bucket.spec);
        }
        Ok(buckets)
    }

    async fn create(aws: &Aws, create: Create<'_, BucketSpec>) -> Result<String, Failure> {
        // S3 refuses its first region as a location constraint.
        let location = (aws.region() != "us-east-1").then(|| aws.region().into());
        let configuration = CreateBucketConfiguration::builder()
            .set_location_constraint(location)
            .set_tags(Some(tags_to_sdk(create.tags)?));
        let call =
            aws.s3.create_bucket().bucket(create.name).create_bucket_configuration(configuration.build());
        // S3 keeps names with this ending for one account and region, and has to be told so.
        let is_regional = create.name.ends_with(&format!("-{}-{}-an", aws.account(), aws.region()));
        let call = call.set_bucket_namespace(is_regional.then_some(BucketNamespace::AccountRegional));
        aws.write("s3:CreateBucket", call.send()).await?;
        Ok(create.name.to_owned())
    }

    /// Settings that depend on another share its batch, so that they are written in order.
    fn batch(path: &str) -> &str {
        match top_level(path) {
            Lifecycle::FIELD | Replication::FIELD | ObjectLock::FIELD => Versioning::FIELD,
            Policy::FIELD | ObjectOwnership::FIELD => PublicAccessBlock::FIELD,
            field => field,
        }
    }

    fn is_carried_along(path: &str) -> bool {
        [TAGS, Encryption::FIELD, PublicAccessBlock::FIELD, Lifecycle::FIELD].contains(&top_level(path))
    }

    async fn update(aws: &Aws, update: Update<'_, BucketSpec>) -> Result<(), Failure> {
        update::apply(aws, &update).await
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        tags::edit(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, spec: Option<&BucketSpec>) -> Result<(), Failure> {
        contents::delete_bucket(aws, id, spec.is_some_and(|spec| spec.force_destroy == Some(true))).await
    }
}

async fn get<S: Setting>(aws: &Aws, bucket: &str, wanted: Option<&S>) -> Result<S, Failure> {
    let mut present = S::read(aws, bucket).await?;
    if let Some(wanted) = wanted {
        present.word_as(wanted);
    }
    Ok(present)
}
