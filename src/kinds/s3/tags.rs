//! A bucket's tags, which S3 reads and writes only as a whole set.

use aws_sdk_s3::{
    error::BuildError,
    types::{Tag, Tagging},
};

use crate::{
    api::Tags,
    aws::{Aws, OrMissing},
    kinds::TagEdit,
    plan::{Failure, FailureClass},
};

pub async fn read(aws: &Aws, bucket: &str) -> Result<Tags, Failure> {
    let call = aws.s3.get_bucket_tagging().bucket(bucket).expected_bucket_owner(aws.account());
    let answer = aws.read("s3:GetBucketTagging", call.send()).await.or_missing("NoSuchTagSet")?;
    Ok(answer.into_iter().flat_map(|answer| answer.tag_set).map(|tag| (tag.key, tag.value)).collect())
}

/// Every other tag is put back as it is: S3 refuses a set that leaves out an `aws:` tag.
pub async fn edit(aws: &Aws, bucket: &str, edit: &TagEdit) -> Result<(), Failure> {
    let mut tags = read(aws, bucket).await?;
    tags.retain(|key, _| !edit.remove.contains(key));
    tags.extend(edit.set.clone());
    if tags.is_empty() {
        let call = aws.s3.delete_bucket_tagging().bucket(bucket).expected_bucket_owner(aws.account());
        return aws.write("s3:DeleteBucketTagging", call.send()).await.map(drop);
    }
    let tagging = Tagging::builder().set_tag_set(Some(to_sdk(&tags)?)).build().map_err(rejected)?;
    let call = aws.s3.put_bucket_tagging().bucket(bucket).expected_bucket_owner(aws.account());
    aws.write("s3:PutBucketTagging", call.tagging(tagging).send()).await.map(drop)
}

pub fn to_sdk(tags: &Tags) -> Result<Vec<Tag>, Failure> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build().map_err(rejected)).collect()
}

fn rejected(error: BuildError) -> Failure {
    Failure::new(FailureClass::Rejected, error.to_string())
}
