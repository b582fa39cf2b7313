//! A bucket's settings. S3 reads and replaces each as one document.

mod access;
mod cors;
mod encryption;
pub mod filter;
mod layout;
mod lifecycle;
mod logging;
mod notifications;
mod object_lock;
mod replication;
mod versioning;
mod website;

use std::{collections::BTreeSet, fmt::Debug};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    api::Arn,
    aws::Aws,
    plan::{Change, Failure, FailureClass, Fields},
};

pub use access::{ObjectOwnership, PublicAccessBlock};
pub use cors::CorsRules;
pub use encryption::Encryption;
pub use lifecycle::Lifecycle;
pub use logging::Logging;
pub use notifications::Notifications;
pub use object_lock::ObjectLock;
pub use replication::Replication;
pub use versioning::Versioning;
pub use website::Website;

pub trait Setting: Clone + Serialize + Send + Sync {
    /// Its field in the spec.
    const FIELD: &'static str;

    fn lay_out(&self, fields: &mut Fields) {
        fields.set(Self::FIELD, layout::canonical(self)).flickers();
    }

    /// Words what was read as `wanted` does, where the difference is not one that the spec manages.
    fn word_as(&mut self, _wanted: &Self) {}

    /// An error starts with the path of what is wrong.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// The document to put. A setting that is laid out in parts keeps those that do not change.
    fn over(&self, _present: Self, _changes: &[Change]) -> Result<Self, Failure> {
        Ok(self.clone())
    }

    fn read(aws: &Aws, bucket: &str) -> impl Future<Output = Result<Self, Failure>> + Send;

    fn write(&self, aws: &Aws, bucket: &str) -> impl Future<Output = Result<(), Failure>> + Send;
}

/// Starts a call about a bucket, which fails if the name has passed to another account.
macro_rules! call {
    ($aws:ident.$operation:ident($bucket:expr)) => {
        $aws.s3.$operation().bucket($bucket).expected_bucket_owner($aws.account())
    };
}
pub(super) use call;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
enum RuleStatus {
    #[default]
    Enabled,
    Disabled,
}

impl RuleStatus {
    fn from_sdk(status: &impl AsRef<str>) -> Self {
        if is_enabled(Some(status)) { Self::Enabled } else { Self::Disabled }
    }

    fn to_sdk<Status: From<&'static str>>(self) -> Status {
        status(self == Self::Enabled)
    }
}

/// The SDK has an enum of Enabled and Disabled for each switch.
fn status<Status: From<&'static str>>(is_on: bool) -> Status {
    Status::from(if is_on { "Enabled" } else { "Disabled" })
}

fn is_enabled(status: Option<&impl AsRef<str>>) -> bool {
    status.is_some_and(|status| status.as_ref() == "Enabled")
}

fn choice<'a, Choice: From<&'a str>>(text: &'a Option<String>) -> Option<Choice> {
    text.as_deref().map(Choice::from)
}

fn text(choice: Option<impl AsRef<str>>) -> Option<String> {
    choice.map(|choice| choice.as_ref().to_owned())
}

fn resolved(arn: &Arn) -> Result<&str, Failure> {
    arn.text().ok_or_else(|| Failure::new(FailureClass::Busy, "an arnOf is not known yet"))
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint()) }
}

/// `enabled: false` says what `{}` does.
fn require_nothing_if_off<S: Setting>(enabled: Option<bool>, setting: &S) -> Result<(), String> {
    require(enabled != Some(false) || layout::is_empty(setting), || {
        format!("{}.enabled: false cannot go with any other field", S::FIELD)
    })
}

fn require_distinct(
    path: &str,
    member: &str,
    mut values: impl Iterator<Item: Copy + Ord + Debug>,
) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    values.try_for_each(|value| {
        require(seen.insert(value), || format!("{path} has the {member} {value:?} twice"))
    })
}

/// For a refusal that another write, here or to another bucket, is about to end.
fn passing_if(failure: Failure, is_transient: impl FnOnce(&Failure) -> bool) -> Failure {
    if is_transient(&failure) { Failure { class: FailureClass::Early, ..failure } } else { failure }
}
