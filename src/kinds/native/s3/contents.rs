//! Deleting a bucket and, under `forceDestroy`, what is in it.

use aws_sdk_s3::types::{Delete, EncodingType, ObjectIdentifier};
use percent_encoding::percent_decode_str;

use super::settings::call;
use crate::{
    aws::{Aws, required},
    plan::{Failure, FailureClass},
};

const NOT_EMPTY: &str = "BucketNotEmpty";
/// Of up to 1,000 versions each. Ownership is proved again before any more go.
const PAGES_PER_CALL: usize = 10;

pub async fn delete_bucket(aws: &Aws, bucket: &str, force_destroy: bool) -> Result<(), Failure> {
    let delete = || aws.write("s3:DeleteBucket", call!(aws.delete_bucket(bucket)).send());
    match delete().await {
        Err(failure) if failure.has_code(NOT_EMPTY) && force_destroy => {}
        Err(failure) if failure.has_code(NOT_EMPTY) => {
            let message = format!(
                "{bucket} holds objects or old versions; empty it, or set forceDestroy: true or deletionPolicy: Retain"
            );
            return Err(Failure { message, ..failure });
        }
        answer => return answer.map(drop),
    }
    for _ in 0..PAGES_PER_CALL {
        let versions = first_versions(aws, bucket).await.map_err(|mut failure| {
            if failure.class == FailureClass::Denied {
                failure.message += "; stayput iam-policy --force-destroy allows emptying a bucket";
            }
            failure
        })?;
        if versions.is_empty() {
            break;
        }
        delete_versions(aws, bucket, versions).await?;
    }
    match delete().await {
        Err(failure) if failure.has_code(NOT_EMPTY) => {
            Err(Failure::new(FailureClass::InProgress, format!("still emptying {bucket}")))
        }
        answer => answer.map(drop),
    }
}

/// Delete markers too. An object that was stored without versioning has the version `null`.
async fn first_versions(aws: &Aws, bucket: &str) -> Result<Vec<ObjectIdentifier>, Failure> {
    let call = call!(aws.list_object_versions(bucket)).encoding_type(EncodingType::Url);
    let page = aws.read("s3:ListBucketVersions", call.send()).await?;
    let versions = page.versions().iter().map(|version| (version.key(), version.version_id()));
    let markers = page.delete_markers().iter().map(|marker| (marker.key(), marker.version_id()));
    let identify = |(key, version): (Option<&str>, Option<&str>)| {
        let key = required(key, "Key")?;
        let key = if page.encoding_type.is_some() { decode(key) } else { key.to_owned() };
        Ok(ObjectIdentifier::builder().key(key).version_id(required(version, "VersionId")?).build()?)
    };
    versions.chain(markers).map(identify).collect()
}

fn decode(key: &str) -> String {
    percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into_owned()
}

/// A locked version is never forced, not even in governance mode.
async fn delete_versions(aws: &Aws, bucket: &str, versions: Vec<ObjectIdentifier>) -> Result<(), Failure> {
    const ACTION: &str = "s3:DeleteObjectVersion";
    let (unfit_for_xml, plain): (Vec<_>, Vec<_>) =
        versions.into_iter().partition(|version| version.key.contains(char::is_control));
    for version in unfit_for_xml {
        let call = call!(aws.delete_object(bucket)).key(version.key).set_version_id(version.version_id);
        aws.write(ACTION, call.send()).await?;
    }
    if plain.is_empty() {
        return Ok(());
    }
    let batch = Delete::builder().set_objects(Some(plain)).quiet(true).build()?;
    let answer = aws.write(ACTION, call!(aws.delete_objects(bucket)).delete(batch).send()).await?;
    let Some(error) = answer.errors().first() else { return Ok(()) };
    let class = if error.code() == Some("AccessDenied") { FailureClass::Denied } else { FailureClass::Busy };
    let message = format!("{}: {}", error.key().unwrap_or_default(), error.message().unwrap_or_default());
    Err(Failure { action: Some(ACTION), code: error.code.clone(), ..Failure::new(class, message) })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_listed_key_has_a_plus_for_a_space() {
        assert_eq!(super::decode("a+b%2Bc/%C3%A9%01"), "a b+c/é\u{1}");
    }
}
