//! How a setting is laid out for the diff: whole, or member by member.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::plan::{Change, Failure, FailureClass, Fields};

/// Members in which order, or an empty text, means something.
const LITERAL: &[&str] = &["tags", "replaceKeyPrefixWith"];
const ORDERED: &[&str] = &["routingRules"];

/// Without what is empty or off, and with the lists inside it sorted.
pub fn canonical(setting: &impl Serialize) -> Value {
    let mut value = json!(setting);
    tidy(&mut value);
    value
}

pub fn is_empty(setting: &impl Serialize) -> bool {
    is_nothing(&canonical(setting))
}

fn tidy(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(members) => {
            members.retain(|name, member| {
                if LITERAL.contains(&name.as_str()) {
                    return *member == "" || !is_nothing(member);
                }
                tidy(member);
                if let Some(items) = member.as_array_mut().filter(|_| !ORDERED.contains(&name.as_str())) {
                    items.sort_by_cached_key(Value::to_string);
                    items.dedup();
                }
                !is_nothing(member)
            });
            members.sort_keys();
        }
        _ => {}
    }
}

fn is_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_on) => !is_on,
        Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
    }
}

/// Each member has a path of its own, so that one that is left out is not managed.
pub fn by_member(field: &str, setting: &impl Serialize, fields: &mut Fields) {
    for (name, value) in json!(setting).as_object().into_iter().flatten() {
        fields.set(format!("{field}.{name}"), value);
    }
}

/// A put resets any member that it leaves out, so it has to start from the present ones.
pub fn with_members_changed<T: Serialize + DeserializeOwned>(
    field: &str,
    present: T,
    changes: &[Change],
) -> Result<T, Failure> {
    let mut document = json!(present);
    for (name, value) in document.as_object_mut().into_iter().flatten() {
        let change = changes.iter().find(|change| change.path == format!("{field}.{name}"));
        if let Some(desired) = change.and_then(|change| change.desired.clone()) {
            *value = desired;
        }
    }
    T::deserialize(document)
        .map_err(|error| Failure::new(FailureClass::Rejected, format!("{field}: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Cause;

    #[test]
    fn only_what_means_nothing_is_dropped_or_reordered() {
        let redirects = json!([{"replaceKeyPrefixWith": "z"}, {"replaceKeyPrefixWith": ""}]);
        let written = json!({
            "filter": {"prefix": "", "tags": {}}, "off": false, "days": 0,
            "events": ["b", "a", "b"], "tags": {"flag": ""}, "routingRules": redirects,
        });
        assert_eq!(
            canonical(&written),
            json!({"days": 0, "events": ["a", "b"], "tags": {"flag": ""}, "routingRules": redirects}),
        );
    }

    #[test]
    fn a_member_that_is_not_changed_keeps_its_value() {
        let change =
            Change { desired: Some(false.into()), ..Change::new("block.b", None, None, Cause::Edit) };
        let next = with_members_changed("block", json!({"a": true, "b": true}), &[change]);
        assert_eq!(next, Ok(json!({"a": true, "b": false})));
    }
}
