//! A call that did not succeed, sorted by what may be concluded from it.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureClass {
    /// No answer, or a server error: the call may have taken effect, or may yet.
    Unknown,
    /// Refused for now: throttled, or something is not in the right state yet.
    Busy,
    /// Refused for naming something that may only be too new. It counts as `Rejected` after a window.
    Early,
    /// Refused because an ID is not known, which for a new one may be read lag.
    NotFound,
    /// Refused for lack of permission or valid credentials.
    Denied,
    /// Refused as it stands: the spec or the account has to change.
    Rejected,
    /// Refused because the name belongs to something else.
    NameTaken,
    /// Not attempted, because it needs a restart that the spec does not allow.
    RestartRequired,
    /// Not attempted, because it takes a disk from a running instance, which the spec does not allow.
    DetachRequired,
    /// The client token has been used, and AWS will not honour it again.
    SpentToken,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub class: FailureClass,
    /// The call, as `service:Action`.
    pub action: Option<&'static str>,
    pub code: Option<String>,
    pub message: String,
    pub request_id: Option<String>,
    /// Whether an earlier step of the same write has already taken something away.
    pub disrupted: bool,
}

const REQUEST_ID_LEAD: &str = " (request ID ";
/// EC2 ends a denial with a text that differs on every call.
const ENCODED_LEAD: &str = "Encoded authorization failure message";

impl Failure {
    /// A failure that Stayput itself found, with no AWS error behind it.
    pub fn new(class: FailureClass, message: impl Into<String>) -> Self {
        Self { class, action: None, code: None, message: message.into(), request_id: None, disrupted: false }
    }

    /// Notes that the write had taken something away, if `disrupted`, before it failed.
    pub fn after_disruption(self, disrupted: bool) -> Self {
        Self { disrupted: self.disrupted || disrupted, ..self }
    }

    pub fn has_code(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    /// Whether the call certainly changed nothing.
    pub fn is_refusal(&self) -> bool {
        !matches!(self.class, FailureClass::Unknown | FailureClass::SpentToken)
    }

    /// Whether the same call may well succeed if it is only tried again.
    pub fn is_transient(&self) -> bool {
        matches!(self.class, FailureClass::Unknown | FailureClass::Busy | FailureClass::Early)
    }

    /// The part of a message that stays the same when the same failure repeats.
    pub fn stable_part(message: &str) -> &str {
        let ends = [REQUEST_ID_LEAD, ENCODED_LEAD].into_iter().filter_map(|lead| message.find(lead));
        &message[..ends.min().unwrap_or(message.len())]
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(action) = self.action {
            write!(formatter, "{action} failed: ")?;
        }
        if let Some(code) = &self.code {
            write!(formatter, "{code}: ")?;
        }
        formatter.write_str(&self.message)?;
        match &self.request_id {
            Some(id) => write!(formatter, "{REQUEST_ID_LEAD}{id})"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Failure {}
