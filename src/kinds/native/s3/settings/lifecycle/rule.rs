//! One lifecycle rule.

use aws_sdk_s3::{
    primitives::{DateTime, DateTimeFormat},
    types as sdk,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    kinds::native::s3::settings::{RuleStatus, filter::SizedFilter, require, text},
    plan::{Failure, FailureClass},
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// A name that no other rule of the bucket has.
    #[schemars(length(min = 1, max = 255))]
    pub id: String,
    /// Whether the rule applies. Default: Enabled.
    #[serde(default)]
    status: RuleStatus,
    /// The objects that it applies to, which meet every condition. Default: all.
    #[serde(default)]
    filter: SizedFilter,
    /// When current versions expire.
    expiration: Option<Expiration>,
    /// When current versions move to other storage classes.
    #[serde(default)]
    #[schemars(length(max = 10))]
    transitions: Vec<Transition>,
    /// When old versions are deleted.
    noncurrent_version_expiration: Option<Noncurrent>,
    /// When old versions move to other storage classes.
    #[serde(default)]
    #[schemars(length(max = 10))]
    noncurrent_version_transitions: Vec<NoncurrentTransition>,
    /// When unfinished uploads are removed.
    abort_incomplete_multipart_upload: Option<AbortUpload>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Expiration {
    /// This many days after an object was made.
    #[schemars(range(min = 1, max = 2_147_483_647))]
    days: Option<i32>,
    /// From this date, such as 2030-01-31, in UTC.
    date: Option<Day>,
    /// Instead of either: whether to remove a delete marker that has no versions behind it.
    #[serde(default)]
    expired_object_delete_marker: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Transition {
    /// This many days after an object was made.
    #[schemars(range(min = 0, max = 2_147_483_647))]
    days: Option<i32>,
    /// From this date, such as 2030-01-31, in UTC.
    date: Option<Day>,
    /// Where objects go.
    storage_class: StorageClass,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Noncurrent {
    /// This many days after a version was superseded.
    #[schemars(range(min = 0, max = 2_147_483_647))]
    noncurrent_days: i32,
    /// How many of the newest old versions to spare.
    #[schemars(range(min = 1, max = 100))]
    newer_noncurrent_versions: Option<i32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NoncurrentTransition {
    #[serde(flatten)]
    when: Noncurrent,
    /// Where old versions go.
    storage_class: StorageClass,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AbortUpload {
    /// This many days after an upload began.
    #[schemars(range(min = 1, max = 2_147_483_647))]
    days_after_initiation: i32,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("enum" = [
    "STANDARD_IA", "ONEZONE_IA", "INTELLIGENT_TIERING", "GLACIER_IR", "GLACIER", "DEEP_ARCHIVE",
]))]
struct StorageClass(String);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "date"))]
struct Day(String);

impl Day {
    fn from_sdk(time: Option<DateTime>) -> Option<Self> {
        Some(Self(time?.fmt(DateTimeFormat::DateTime).ok()?.split_once('T')?.0.to_owned()))
    }

    fn to_sdk(day: Option<&Self>) -> Result<Option<DateTime>, Failure> {
        let midnight = |Self(day): &Self| {
            DateTime::from_str(&format!("{day}T00:00:00Z"), DateTimeFormat::DateTime).map_err(|_| {
                Failure::new(FailureClass::Rejected, format!("lifecycle: {day:?} is not a date"))
            })
        };
        day.map(midnight).transpose()
    }
}

impl Rule {
    pub fn check(&self) -> Result<(), String> {
        let has_action = self.expiration.is_some()
            || self.noncurrent_version_expiration.is_some()
            || self.abort_incomplete_multipart_upload.is_some()
            || !(self.transitions.is_empty() && self.noncurrent_version_transitions.is_empty());
        require(has_action, || "it needs an expiration, a transition or uploads to abort".to_owned())?;
        if let Some(Expiration { days, date, expired_object_delete_marker }) = &self.expiration {
            let given = [days.is_some(), date.is_some(), *expired_object_delete_marker];
            require(given.into_iter().filter(|&is_given| is_given).count() == 1, || {
                "expiration takes one of days, date and expiredObjectDeleteMarker".to_owned()
            })?;
            require(!expired_object_delete_marker || !self.filter.has_tags(), || {
                "expiredObjectDeleteMarker cannot go with a filter on tags".to_owned()
            })?;
        }
        require(self.transitions.iter().all(|step| step.days.is_some() != step.date.is_some()), || {
            "a transition takes one of days and date".to_owned()
        })?;
        require(self.abort_incomplete_multipart_upload.is_none() || !self.filter.has_tags(), || {
            "abortIncompleteMultipartUpload cannot go with a filter on tags".to_owned()
        })
    }

    pub fn from_sdk(rule: sdk::LifecycleRule) -> Self {
        let class =
            |class: Option<sdk::TransitionStorageClass>| StorageClass(text(class).unwrap_or_default());
        let noncurrent = |days: Option<i32>, newer_noncurrent_versions| Noncurrent {
            noncurrent_days: days.unwrap_or_default(),
            newer_noncurrent_versions,
        };
        let transitions = rule.transitions.into_iter().flatten().map(|step| Transition {
            days: step.days,
            date: Day::from_sdk(step.date),
            storage_class: class(step.storage_class),
        });
        let noncurrent_transitions =
            rule.noncurrent_version_transitions.into_iter().flatten().map(|step| NoncurrentTransition {
                when: noncurrent(step.noncurrent_days, step.newer_noncurrent_versions),
                storage_class: class(step.storage_class),
            });
        let ends_anything = |end: &sdk::LifecycleExpiration| {
            end.days.is_some() || end.date.is_some() || end.expired_object_delete_marker == Some(true)
        };
        #[expect(deprecated, reason = "old rules still have it")]
        let bare_prefix = rule.prefix;
        Self {
            id: rule.id.unwrap_or_default(),
            status: RuleStatus::from_sdk(&rule.status),
            filter: SizedFilter::from_sdk(rule.filter, bare_prefix),
            expiration: rule.expiration.filter(ends_anything).map(|end| Expiration {
                days: end.days,
                date: Day::from_sdk(end.date),
                expired_object_delete_marker: end.expired_object_delete_marker.unwrap_or(false),
            }),
            transitions: transitions.collect(),
            noncurrent_version_expiration: rule
                .noncurrent_version_expiration
                .map(|end| noncurrent(end.noncurrent_days, end.newer_noncurrent_versions)),
            noncurrent_version_transitions: noncurrent_transitions.collect(),
            abort_incomplete_multipart_upload: rule
                .abort_incomplete_multipart_upload
                .and_then(|abort| Some(AbortUpload { days_after_initiation: abort.days_after_initiation? })),
        }
    }

    pub fn to_sdk(&self) -> Result<sdk::LifecycleRule, Failure> {
        let mut rule = sdk::LifecycleRule::builder()
            .id(&self.id)
            .status(self.status.to_sdk())
            .filter(self.filter.to_sdk()?);
        if let Some(end) = &self.expiration {
            let is_timed = end.days.is_some() || end.date.is_some();
            let end = sdk::LifecycleExpiration::builder()
                .set_days(end.days)
                .set_date(Day::to_sdk(end.date.as_ref())?)
                .set_expired_object_delete_marker((!is_timed).then_some(end.expired_object_delete_marker));
            rule = rule.expiration(end.build());
        }
        for step in &self.transitions {
            let step = sdk::Transition::builder()
                .set_days(step.days)
                .set_date(Day::to_sdk(step.date.as_ref())?)
                .storage_class(step.storage_class.0.as_str().into());
            rule = rule.transitions(step.build());
        }
        if let Some(end) = &self.noncurrent_version_expiration {
            let end = sdk::NoncurrentVersionExpiration::builder()
                .noncurrent_days(end.noncurrent_days)
                .set_newer_noncurrent_versions(end.newer_noncurrent_versions);
            rule = rule.noncurrent_version_expiration(end.build());
        }
        for step in &self.noncurrent_version_transitions {
            let step = sdk::NoncurrentVersionTransition::builder()
                .noncurrent_days(step.when.noncurrent_days)
                .set_newer_noncurrent_versions(step.when.newer_noncurrent_versions)
                .storage_class(step.storage_class.0.as_str().into());
            rule = rule.noncurrent_version_transitions(step.build());
        }
        if let Some(abort) = &self.abort_incomplete_multipart_upload {
            let abort = sdk::AbortIncompleteMultipartUpload::builder()
                .days_after_initiation(abort.days_after_initiation);
            rule = rule.abort_incomplete_multipart_upload(abort.build());
        }
        Ok(rule.build()?)
    }
}
