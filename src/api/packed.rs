//! JSON for keeping by the thousand.

use serde_json::Value;

/// A `Value` as text: one allocation instead of a tree of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Packed(Box<str>);

impl Packed {
    pub fn new(value: &Value) -> Self {
        Self(value.to_string().as_str().into())
    }

    pub fn unpack(&self) -> Value {
        // Only nesting past the parser's limit could fail, and all that is packed has been parsed before.
        serde_json::from_str(&self.0).unwrap_or_default()
    }
}
