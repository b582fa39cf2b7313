//! What `stayput refresh` asks of the controller. It travels as an annotation, so that asking takes
//! no right on status.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const REFRESH_ANNOTATION: &str = "aws.stayput.dev/refresh";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RefreshRequest {
    /// Status echoes it once the request has been answered.
    pub id: String,
    /// The object that was meant. One restored from a backup has the annotation, but another UID.
    pub uid: String,
    /// Correct drift, even under `management: Report`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fix: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settle: Option<Settlement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub treat_as: Option<TreatAs>,
}

/// A person's word on a difference that no write can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum TreatAs {
    /// AWS has the spec's value in its own spelling
    Spelling,
    /// The spec asks for another resource, so replacePolicy applies
    Edit,
}

/// A person's word on a create that is unresolved, or on an ambiguous owner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settlement {
    /// The pending create that the person saw, so that no later one is settled by mistake.
    pub token: Option<String>,
    /// The resource to bind. `None` clears the create.
    pub import: Option<String>,
}

impl RefreshRequest {
    /// Any other text than ours, such as a date, asks for a read and nothing more.
    pub fn parse(annotation: &str, uid: &str) -> Self {
        match serde_json::from_str::<Self>(annotation) {
            Ok(request) if request.uid == uid => request,
            _ => Self { id: annotation.chars().take(256).collect(), ..Self::default() },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LastRequest {
    /// The request's ID, or the annotation's text.
    pub id: String,
    /// Why it could not be carried out.
    pub problem: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_for_another_uid_is_only_a_read() {
        let text = r#"{"id":"1","uid":"old","fix":true,"settle":{"import":"vpc-1"}}"#;
        assert!(RefreshRequest::parse(text, "old").fix);
        assert_eq!(
            RefreshRequest::parse(text, "new"),
            RefreshRequest { id: text.into(), ..RefreshRequest::default() }
        );
    }
}
