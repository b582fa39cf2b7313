//! JSON for keeping by the thousand.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A `Value` as text: one allocation instead of a tree of them.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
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

pub fn without_nulls(mut value: Value) -> Value {
    remove_nulls(&mut value);
    value
}

fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => members.retain(|_, member| {
            remove_nulls(member);
            !member.is_null()
        }),
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}
