//! What status remembers of each path, so that an edit can be told from drift.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub type AppliedByPath = BTreeMap<String, Applied>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", from = "String")]
pub enum Applied {
    /// A write was announced, and its value has not been read yet.
    Applying,
    /// This entry is to go, and has not been seen gone yet.
    Removing,
    /// This list is managed whole, so an extra entry is drift.
    #[serde(rename = "list")]
    WholeList,
    /// The hash of the value that was last applied.
    #[serde(untagged)]
    Hash(String),
}

/// By hand, since the derived code would word an error for each hash before it settled on that variant.
impl From<String> for Applied {
    fn from(text: String) -> Self {
        match text.as_str() {
            "applying" => Self::Applying,
            "removing" => Self::Removing,
            "list" => Self::WholeList,
            _ => Self::Hash(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Applied::*;

    #[test]
    fn each_is_stored_as_the_text_that_the_first_release_wrote() {
        let all = [Applying, Removing, WholeList, Hash("43258cff783fe703".into())];
        let text = r#"["applying","removing","list","43258cff783fe703"]"#;
        assert_eq!(serde_json::to_string(&all).unwrap(), text);
        assert_eq!(serde_json::from_str::<[super::Applied; 4]>(text).unwrap(), all);
    }
}
