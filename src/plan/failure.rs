//! A call that did not succeed, sorted by what may be concluded from it.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureClass {
    /// No answer, or a server error: the call may have taken effect, or may yet.
    Unknown,
    /// Refused for now: throttled, or something is not in the right state yet.
    Busy,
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
}

const REQUEST_ID_LEAD: &str = " (request ID ";

impl Failure {
    /// A failure that Stayput itself found, with no AWS error behind it.
    pub fn new(class: FailureClass, message: impl Into<String>) -> Self {
        Self { class, action: None, code: None, message: message.into(), request_id: None }
    }

    pub fn has_code(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    /// Whether the call certainly changed nothing.
    pub fn is_refusal(&self) -> bool {
        !matches!(self.class, FailureClass::Unknown | FailureClass::SpentToken)
    }

    /// Whether the same call may well succeed if it is only tried again.
    pub fn is_passing(&self) -> bool {
        matches!(self.class, FailureClass::Unknown | FailureClass::Busy)
    }

    /// The part of a message that stays the same when the same failure repeats.
    pub fn without_request_id(message: &str) -> &str {
        message.split_once(REQUEST_ID_LEAD).map_or(message, |(stable, _)| stable)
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
