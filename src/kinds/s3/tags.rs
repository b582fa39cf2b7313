//! A bucket's tags, which S3 reads and writes only as a whole set.

use aws_sdk_s3::types::{Tag, Tagging};

use super::settings::call;
use crate::{
    api::Tags,
    aws::{Aws, OrMissing},
    kinds::TagEdit,
    plan::Failure,
};

pub async fn read(aws: &Aws, bucket: &str) -> Result<Tags, Failure> {
    let call = call!(aws.get_bucket_tagging(bucket));
    let answer = aws.read("s3:GetBucketTagging", call.send()).await.or_missing("NoSuchTagSet")?;
    Ok(answer.into_iter().flat_map(|answer| answer.tag_set).map(|tag| (tag.key, tag.value)).collect())
}

/// Every other tag is put back as it is: S3 refuses a set that leaves out an `aws:` tag.
pub async fn edit(aws: &Aws, bucket: &str, edit: &TagEdit) -> Result<(), Failure> {
    let mut tags = read(aws, bucket).await?;
    tags.retain(|key, _| !edit.remove.contains(key));
    tags.extend(edit.set.clone());
    if tags.is_empty() {
        let call = call!(aws.delete_bucket_tagging(bucket));
        return aws.write("s3:DeleteBucketTagging", call.send()).await.map(drop);
    }
    let tagging = Tagging::builder().set_tag_set(Some(to_sdk(&tags)?)).build()?;
    let call = call!(aws.put_bucket_tagging(bucket));
    aws.write("s3:PutBucketTagging", call.tagging(tagging).send()).await.map(drop)
}

pub fn to_sdk(tags: &Tags) -> Result<Vec<Tag>, Failure> {
    tags.iter().map(|(key, value)| Ok(Tag::builder().key(key).value(value).build()?)).collect()
}
