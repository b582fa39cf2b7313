//! Who holds a bucket's name: nobody, this account in this region, or someone else.

use std::collections::BTreeMap;

use aws_sdk_s3::{config::Region, operation::list_buckets::builders::ListBucketsFluentBuilder};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::tags;
use crate::{
    api::ownership,
    aws::Aws,
    plan::{Failure, FailureClass, ResourceMeta},
};

const PAGE_SIZE: i32 = 10_000;
const FIRST_REGION: &str = "us-east-1";
/// How S3 answers a call about a bucket in another region.
const WRONG_REGION: &[&str] =
    &["PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException"];

/// What the listing says of one of the account's buckets.
#[derive(Serialize, Deserialize)]
struct Entry {
    region: Option<String>,
    created: Option<String>,
}

pub async fn names(aws: &Aws) -> Result<Vec<String>, Failure> {
    let buckets = list(aws, aws.s3.list_buckets().bucket_region(aws.region())).await?;
    buckets.iter().for_each(|(name, entry)| aws.memo().remember(memo_key(name), entry));
    Ok(buckets.into_keys().collect())
}

pub async fn find(aws: &Aws, name: &str) -> Result<Option<ResourceMeta>, Failure> {
    // One listing serves the routine refresh of every bucket.
    let ours = match aws.memo().recall::<Entry>(&memo_key(name)).filter(|_| aws.is_routine()) {
        None => list(aws, aws.s3.list_buckets().prefix(name)).await?.remove(name),
        swept => swept,
    };
    let named = ResourceMeta {
        id: name.to_owned(),
        name: Some(name.to_owned()),
        arn: Some(format!("arn:{}:s3:::{name}", aws.partition())),
        ..ResourceMeta::default()
    };
    if ours.as_ref().and_then(|entry| entry.region.as_deref()).is_some_and(|region| region != aws.region()) {
        return Ok(Some(ResourceMeta { foreign: true, ..named }));
    }
    match tags::read(aws, name).await {
        Ok(tags) => {
            let has_proof = tags.contains_key(ownership::TOKEN) && tags.contains_key(ownership::BINDING);
            let created_at = if has_proof { None } else { true_creation_date(aws, name).await };
            Ok(Some(ResourceMeta {
                tags,
                fingerprint: ours.and_then(|entry| entry.created),
                created_at,
                ..named
            }))
        }
        Err(failure) if failure.has_code("NoSuchBucket") => Ok(None),
        Err(failure) if is_held_elsewhere(&failure, ours.is_some()) => {
            Ok(Some(ResourceMeta { foreign: true, ..named }))
        }
        Err(failure) => Err(failure),
    }
}

/// Other regions give the time of a bucket's last change as its creation date. `None` also if the first
/// region cannot be asked, which only leaves the bucket unproven.
async fn true_creation_date(aws: &Aws, name: &str) -> Option<Timestamp> {
    if aws.partition() != "aws" || aws.region() == FIRST_REGION {
        return None;
    }
    let config = aws_sdk_s3::Config::builder().region(Region::new(FIRST_REGION));
    let call = aws.s3.list_buckets().prefix(name).max_buckets(PAGE_SIZE).customize().config_override(config);
    let answer = aws.read("s3:ListBuckets", call.send()).await.ok()?;
    answer
        .buckets()
        .iter()
        .find(|bucket| bucket.name() == Some(name))?
        .creation_date?
        .to_string()
        .parse()
        .ok()
}

/// A 403 is the same for a stranger's bucket as for a missing permission; the listing tells which.
fn is_held_elsewhere(failure: &Failure, is_listed: bool) -> bool {
    let is_forbidden = failure.class == FailureClass::Denied
        && failure.code.as_deref().is_none_or(|code| matches!(code, "AccessDenied" | "AllAccessDisabled"));
    (is_forbidden && !is_listed) || WRONG_REGION.iter().any(|code| failure.has_code(code))
}

async fn list(aws: &Aws, call: ListBucketsFluentBuilder) -> Result<BTreeMap<String, Entry>, Failure> {
    let page = |token| call.clone().max_buckets(PAGE_SIZE).set_continuation_token(token).send();
    let buckets =
        aws.read_pages("s3:ListBuckets", page, |page| (page.buckets, page.continuation_token)).await?;
    let entries = buckets.into_iter().filter_map(|bucket| {
        let created = bucket.creation_date.map(|date| date.to_string());
        Some((bucket.name?, Entry { region: bucket.bucket_region, created }))
    });
    Ok(entries.collect())
}

fn memo_key(name: &str) -> String {
    format!("bucket {name}")
}

#[cfg(test)]
mod tests {
    use super::{FailureClass::*, *};

    #[test]
    fn a_403_is_a_stranger_only_for_a_bucket_that_is_not_ours() {
        for (class, code, is_listed, expected) in [
            (Denied, "AccessDenied", false, true),
            (Denied, "AccessDenied", true, false),
            (Denied, "ExpiredToken", false, false),
            (Rejected, "PermanentRedirect", true, true),
            (Busy, "SlowDown", false, false),
        ] {
            let failure = Failure { code: Some(code.into()), ..Failure::new(class, "") };
            assert_eq!(is_held_elsewhere(&failure, is_listed), expected, "{code} {is_listed}");
        }
    }
}
