//! What keeps a bucket's objects from being deleted or overwritten.

use aws_sdk_s3::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Setting, call, is_enabled, layout, passing_if, require, text};
use crate::{
    api::{Applied, AppliedByPath},
    aws::{Aws, OrMissing},
    plan::{Failure, FailureClass, diff::applied_as},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectLock {
    /// Whether objects can be locked. Once on, it cannot be turned off.
    #[serde(default)]
    pub enabled: bool,
    /// The lock that each new object gets. Default: none.
    default_retention: Option<Retention>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Retention {
    /// GOVERNANCE can be lifted with a special permission; COMPLIANCE by nobody.
    #[schemars(extend("enum" = ["GOVERNANCE", "COMPLIANCE"]))]
    mode: String,
    #[serde(flatten)]
    period: Period,
    /// The duration of an event hold that each new object gets.
    default_event_hold: Option<Period>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
struct Period {
    /// How long, in days.
    #[schemars(range(min = 1, max = 36_500))]
    days: Option<i32>,
    /// Instead: how long, in years.
    #[schemars(range(min = 1, max = 100))]
    years: Option<i32>,
}

impl Period {
    fn new(days: Option<i32>, years: Option<i32>) -> Self {
        Self { days: days.filter(|&days| days > 0), years: years.filter(|&years| years > 0) }
    }

    fn units(self) -> usize {
        self.days.iter().chain(&self.years).count()
    }
}

impl ObjectLock {
    /// Whether a read has shown the lock on. One that may be off must never be turned on by a revert.
    pub fn is_on(applied: &AppliedByPath) -> bool {
        let off = applied_as(&layout::canonical(&Self::default()));
        applied.get(Self::FIELD).is_some_and(|last| matches!(last, Applied::Hash(_)) && *last != off)
    }
}

impl Setting for ObjectLock {
    const FIELD: &'static str = "objectLock";

    fn check(&self) -> Result<(), String> {
        let Some(Retention { period, default_event_hold, .. }) = &self.default_retention else {
            return Ok(());
        };
        require(self.enabled, || "objectLock.defaultRetention needs enabled: true".to_owned())?;
        let is_clear = match default_event_hold {
            Some(hold) => hold.units() == 1 && period.units() <= 1,
            None => period.units() == 1,
        };
        require(is_clear, || "objectLock.defaultRetention: a period takes one of days and years".to_owned())
    }

    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let call = call!(aws.get_object_lock_configuration(bucket));
        let answer = aws.read("s3:GetBucketObjectLockConfiguration", call.send()).await;
        let answer = answer.or_missing("ObjectLockConfigurationNotFoundError")?;
        let Some(lock) = answer.and_then(|answer| answer.object_lock_configuration) else {
            return Ok(Self::default());
        };
        Ok(Self {
            enabled: is_enabled(lock.object_lock_enabled()),
            default_retention: lock.rule.and_then(|rule| rule.default_retention).map(|retention| Retention {
                mode: text(retention.mode).unwrap_or_default(),
                period: Period::new(retention.days, retention.years),
                default_event_hold: retention
                    .default_event_hold
                    .map(|hold| Period::new(hold.days, hold.years)),
            }),
        })
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        if !self.enabled {
            let message =
                "S3 cannot turn objectLock off; set objectLock.enabled: true, or leave objectLock out";
            return Err(Failure::new(FailureClass::Rejected, message));
        }
        let rule = self.default_retention.as_ref().map(|Retention { mode, period, default_event_hold }| {
            let hold = default_event_hold.map(|hold| {
                sdk::EventHoldDuration::builder().set_days(hold.days).set_years(hold.years).build()
            });
            let retention = sdk::DefaultRetention::builder()
                .mode(mode.as_str().into())
                .set_days(period.days)
                .set_years(period.years)
                .set_default_event_hold(hold);
            sdk::ObjectLockRule::builder().default_retention(retention.build()).build()
        });
        let lock = sdk::ObjectLockConfiguration::builder()
            .object_lock_enabled(sdk::ObjectLockEnabled::Enabled)
            .set_rule(rule);
        let call = call!(aws.put_object_lock_configuration(bucket)).object_lock_configuration(lock.build());
        let answer = aws.write("s3:PutBucketObjectLockConfiguration", call.send()).await;
        answer
            .map(drop)
            .map_err(|failure| passing_if(failure, |it| it.message.contains("Versioning must be")))
    }
}
