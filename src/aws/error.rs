//! AWS's errors, sorted into the classes that the planner reasons about.

use std::error::Error;

use aws_smithy_runtime_api::client::{orchestrator::HttpResponse, result::SdkError};
use aws_smithy_types::error::{metadata::ProvideErrorMetadata, operation::BuildError};
use aws_types::request_id::RequestId;

use crate::plan::{Failure, FailureClass};

const THROTTLED: &[&str] =
    &["RequestLimitExceeded", "Throttling", "ThrottlingException", "RateExceeded", "SlowDown"];
const NOT_NOW: &[&str] = &[
    "ConcurrentModification",
    "DeleteConflict",
    "DependencyViolation",
    "IncorrectInstanceState",
    "IncorrectModificationState",
    "IncorrectState",
    "InstanceRefreshInProgress",
    "InsufficientInstanceCapacity",
    "InvalidGroup.InUse",
    "InvalidIPAddress.InUse",
    "OperationAborted",
    "ResourceInUse",
    "RouteAlreadyExists",
    "ScalingActivityInProgress",
    "VolumeInUse",
    "VolumeModificationRateExceeded",
];
/// The keys are dead, whatever their expiry says.
const DEAD_KEYS: &[&str] = &[
    "AuthFailure",
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidAccessKeyId",
    "InvalidClientTokenId",
    "InvalidToken",
    "RequestExpired",
    "UnrecognizedClientException",
];
const DENIED: &[&str] = &["AccessDenied", "UnauthorizedOperation"];
const NAME_TAKEN: &[&str] = &[
    "AlreadyExists",
    "BucketAlreadyExists",
    "BucketAlreadyOwnedByYou",
    "EntityAlreadyExists",
    "InvalidGroup.Duplicate",
    "InvalidKeyPair.Duplicate",
    "InvalidLaunchTemplateName.AlreadyExistsException",
];
const SPENT_TOKEN: &[&str] = &["IdempotentInstanceTerminated", "IdempotentParameterMismatch"];
/// Refusals under a catch-all code, which only their wording tells from a mistake in the spec.
const BY_WORDING: &[(&str, FailureClass)] = &[
    ("Invalid IAM Instance Profile", FailureClass::Early),
    ("no associated IAM Roles", FailureClass::Early),
    ("AutoScalingGroup name not found", FailureClass::NotFound),
    // Auto Scaling, of a template or subnet that it cannot see yet.
    ("does not exist", FailureClass::NotFound),
];

pub fn from_sdk<E>(action: &'static str, error: &SdkError<E, HttpResponse>) -> Failure
where
    E: ProvideErrorMetadata + Error + 'static,
{
    let status = error.raw_response().map(|response| response.status().as_u16());
    let class = match (error, status) {
        (SdkError::ConstructionFailure(_), _) => FailureClass::Rejected,
        (SdkError::ServiceError(_), Some(status)) => classify(error.code(), status),
        _ => FailureClass::Unknown,
    };
    let message = match (error.message(), status) {
        (Some(message), _) => message.to_owned(),
        (None, Some(200)) => causes(error),
        (None, Some(status)) => format!("HTTP status {status}"),
        (None, None) => causes(error),
    };
    let worded =
        BY_WORDING.iter().find(|(words, _)| class == FailureClass::Rejected && message.contains(words));
    Failure {
        class: worded.map_or(class, |&(_, class)| class),
        action: Some(action),
        code: error.code().map(str::to_owned),
        message,
        request_id: error.meta().request_id().or(error.request_id()).map(str::to_owned),
        disrupted: false,
    }
}

/// Only an answer that AWS put a code on, or a 403, counts as a refusal: anything else may have
/// come from a proxy on the way, after the call took effect.
fn classify(code: Option<&str>, status: u16) -> FailureClass {
    match code {
        Some(code) if THROTTLED.contains(&code) || NOT_NOW.contains(&code) => FailureClass::Busy,
        Some("Gateway.NotAttached") => FailureClass::Early,
        Some(code) if SPENT_TOKEN.contains(&code) => FailureClass::SpentToken,
        _ if status >= 500 || status == 408 => FailureClass::Unknown,
        Some(code) if DEAD_KEYS.contains(&code) => FailureClass::DeadKeys,
        _ if status == 403 => FailureClass::Denied,
        None | Some("RequestTimeout") => FailureClass::Unknown,
        Some(code) if DENIED.contains(&code) => FailureClass::Denied,
        Some(code) if NAME_TAKEN.contains(&code) => FailureClass::NameTaken,
        // Stayput makes no images, so a missing one is never our own write lagging.
        Some(code) if code.starts_with("InvalidAMIID") => FailureClass::Rejected,
        Some(code) if code.contains("NotFound") || code.starts_with("NoSuch") => FailureClass::NotFound,
        Some(_) => FailureClass::Rejected,
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        Self::new(FailureClass::Rejected, error.to_string())
    }
}

pub fn is_throttle(failure: &Failure) -> bool {
    THROTTLED.iter().any(|code| failure.has_code(code))
}

pub fn means_dead_keys(failure: &Failure) -> bool {
    failure.class == FailureClass::DeadKeys
}

/// An error with all that led to it, on one line.
pub fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// A member that the SDK calls optional and AWS always sends.
pub fn required<T>(member: Option<T>, name: &str) -> Result<T, Failure> {
    member.ok_or_else(|| Failure::new(FailureClass::Unknown, format!("AWS's answer lacks {name}")))
}

pub trait OrMissing<T> {
    /// Turns the error by which AWS says "there is none" into `None`.
    fn or_missing(self, code: &str) -> Result<Option<T>, Failure>;
}

impl<T> OrMissing<T> for Result<T, Failure> {
    fn or_missing(self, code: &str) -> Result<Option<T>, Failure> {
        match self {
            Err(failure) if failure.has_code(code) => Ok(None),
            other => other.map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{FailureClass::*, classify};

    #[test]
    fn only_a_clear_refusal_is_taken_to_have_changed_nothing() {
        for (code, status, class) in [
            (Some("RequestLimitExceeded"), 503, Busy),
            (Some("InternalError"), 500, Unknown),
            (None, 400, Unknown),
            (None, 404, Unknown),
            (None, 403, Denied),
            (Some("ExpiredToken"), 403, DeadKeys),
            (Some("InvalidVpcID.NotFound"), 400, NotFound),
            (Some("InvalidAMIID.NotFound"), 400, Rejected),
            (Some("IdempotentParameterMismatch"), 400, SpentToken),
            (Some("BucketAlreadyExists"), 409, NameTaken),
            (Some("InvalidSubnet.Range"), 400, Rejected),
        ] {
            assert_eq!(classify(code, status), class, "{code:?} {status}");
        }
    }
}
