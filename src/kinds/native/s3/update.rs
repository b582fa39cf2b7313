//! The order in which a bucket's settings are written. Limits go before what relies on them, and leave after it.

use super::{
    settings::{Lifecycle, PublicAccessBlock, Setting, Versioning},
    spec::BucketSpec,
};
use crate::{
    aws::{Aws, Policy},
    kinds::resource::Update,
    plan::{Cause, Change, Failure, diff::fields::top_level},
};

type BucketUpdate<'a> = Update<'a, BucketSpec>;

/// The switch that only decides which policies S3 takes, and opens nothing by itself.
const BLOCKS_PUTS: &str = "publicAccessBlock.blockPublicPolicy";

/// A batch holds one setting, or those of one of the two functions below.
pub async fn apply(aws: &Aws, update: &BucketUpdate<'_>) -> Result<(), Failure> {
    access(aws, update).await?;
    storage(aws, update).await?;
    put(aws, update, |spec| &spec.encryption).await?;
    put(aws, update, |spec| &spec.cors_rules).await?;
    put(aws, update, |spec| &spec.logging).await?;
    put(aws, update, |spec| &spec.notifications).await?;
    put(aws, update, |spec| &spec.website).await
}

/// The public access block is tightened before the policy and ACLs change, and lifted after the policy has.
async fn access(aws: &Aws, update: &BucketUpdate<'_>) -> Result<(), Failure> {
    let [old, new] =
        [&update.present.spec, update.wanted].map(|spec| spec.policy.clone().unwrap_or_default());
    let policy = update.change(Policy::FIELD);
    let lifting_waits = policy.is_some() && (old.allows() || new.denies());
    let switches = update.changes.iter().filter(|change| top_level(&change.path) == PublicAccessBlock::FIELD);
    let (later, first): (Vec<Change>, Vec<Change>) =
        switches.cloned().partition(|change| lifting_waits && change.widens && change.path != BLOCKS_PUTS);

    let mut outcome =
        put(aws, &Update { changes: &first, ..*update }, |spec| &spec.public_access_block).await;
    let lacks_limit = outcome.is_err() && first.iter().any(|change| !change.widens);
    if !(lacks_limit && update.changes.iter().any(|change| change.path == "objectOwnership" && change.widens))
    {
        outcome = outcome.and(put(aws, update, |spec| &spec.object_ownership).await);
    }
    // A correction may be closing what was opened by hand, so it waits only if it would open the bucket.
    let opens = |change: &Change| change.cause == Cause::Edit || (new.is_public() && !old.is_public());
    if lacks_limit && new.allows() && policy.is_some_and(opens) {
        return outcome;
    }
    if let Err(failure) = put(aws, update, |spec| &spec.policy).await {
        return outcome.and(Err(failure));
    }
    if later.is_empty() || lacks_limit {
        return outcome;
    }
    outcome.and(put(aws, update, |spec| &spec.public_access_block).await)
}

/// Versioning and replication come before the rules that rely on them: otherwise an expiry deletes for good.
async fn storage(aws: &Aws, update: &BucketUpdate<'_>) -> Result<(), Failure> {
    let is_suspending = update.wanted.versioning == Some(Versioning::Suspended);
    if !is_suspending {
        put(aws, update, |spec| &spec.versioning).await?;
    }
    let mut outcome = put(aws, update, |spec| &spec.replication).await;
    let is_new_rule = |change: &Change| {
        top_level(&change.path) == Lifecycle::FIELD && change.cause == Cause::Edit && change.desired.is_some()
    };
    if outcome.is_ok() || !update.changes.iter().any(is_new_rule) {
        outcome = outcome.and(put(aws, update, |spec| &spec.lifecycle).await);
    }
    outcome.and(put(aws, update, |spec| &spec.object_lock).await)?;
    if is_suspending {
        put(aws, update, |spec| &spec.versioning).await?;
    }
    Ok(())
}

/// Writes one setting, if the batch changes it.
async fn put<S: Setting>(
    aws: &Aws,
    update: &BucketUpdate<'_>,
    field: fn(&BucketSpec) -> &Option<S>,
) -> Result<(), Failure> {
    let Some(wanted) = field(update.wanted).as_ref().filter(|_| update.touches(S::FIELD)) else {
        return Ok(());
    };
    let present = match field(&update.present.spec) {
        Some(present) => present.clone(),
        None => S::read(aws, update.id()).await?,
    };
    wanted.over(present, update.changes)?.write(aws, update.id()).await
}
