//! A bucket's tags, which S3 reads and writes as a whole set unless the bucket has ABAC on.

use aws_sdk_s3::types::Tagging;

use super::settings::{call, filter::tags_to_sdk};
use crate::{
    api::Tags,
    aws::{Aws, OrMissing},
    kinds::native::kind::TagEdit,
    plan::Failure,
};

pub async fn read(aws: &Aws, bucket: &str) -> Result<Tags, Failure> {
    let call = call!(aws.get_bucket_tagging(bucket));
    let answer = aws.read("s3:GetBucketTagging", call.send()).await.or_missing("NoSuchTagSet")?;
    Ok(answer.into_iter().flat_map(|answer| answer.tag_set).map(|tag| (tag.key, tag.value)).collect())
}

pub async fn edit(aws: &Aws, bucket: &str, edit: &TagEdit) -> Result<(), Failure> {
    match put_all(aws, bucket, edit).await {
        Err(failure) if failure.message.contains("ABAC") || failure.message.contains("TagResource") => {
            edit_one_by_one(aws, bucket, edit).await
        }
        outcome => outcome,
    }
}

/// Through S3 Control, which has an endpoint of its own that a private network may lack.
async fn edit_one_by_one(aws: &Aws, bucket: &str, edit: &TagEdit) -> Result<(), Failure> {
    let arn = format!("arn:{}:s3:::{bucket}", aws.partition());
    let set = || async {
        let mut call = aws.s3_control.tag_resource().account_id(aws.account()).resource_arn(&arn);
        for (key, value) in &edit.set {
            call = call.tags(aws_sdk_s3control::types::Tag::builder().key(key).value(value).build()?);
        }
        aws.write("s3:TagResource", call.send()).await.map(drop)
    };
    let remove = || async {
        let call = aws.s3_control.untag_resource().account_id(aws.account()).resource_arn(&arn);
        aws.write("s3:UntagResource", call.set_tag_keys(Some(edit.remove.clone())).send()).await.map(drop)
    };
    edit.apply(set, remove).await
}

/// Every other tag is put back as it is: S3 refuses a set that leaves out an `aws:` tag.
async fn put_all(aws: &Aws, bucket: &str, edit: &TagEdit) -> Result<(), Failure> {
    let mut tags = read(aws, bucket).await?;
    tags.retain(|key, _| !edit.remove.contains(key));
    tags.extend(edit.set.clone());
    if tags.is_empty() {
        let call = call!(aws.delete_bucket_tagging(bucket));
        return aws.write("s3:DeleteBucketTagging", call.send()).await.map(drop);
    }
    let tagging = Tagging::builder().set_tag_set(Some(tags_to_sdk(&tags)?)).build()?;
    let call = call!(aws.put_bucket_tagging(bucket));
    aws.write("s3:PutBucketTagging", call.tagging(tagging).send()).await.map(drop)
}
