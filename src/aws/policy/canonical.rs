//! One spelling for each policy. What is not understood is kept, so that it still counts as a difference.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

/// What AWS assumes, and S3 writes in, when a policy gives no version.
const IMPLIED_VERSION: &str = "2008-10-17";

pub(super) fn document(members: &Map<String, Value>) -> Value {
    let mut document = members.clone();
    if !document.is_empty() {
        document.entry("Version").or_insert_with(|| IMPLIED_VERSION.into());
    }
    document.retain(|name, value| !(name == "Id" && is_blank(value)));
    if let Some(statements) = document.get_mut("Statement") {
        *statements = Value::Array(distinct(statements, statement));
    }
    sorted(Value::Object(document))
}

fn statement(written: &Value) -> Value {
    let Some(members) = written.as_object() else { return written.clone() };
    let respell = |(name, value): (&String, &Value)| {
        let value = match name.as_str() {
            "Sid" | "Condition" if is_blank(value) => return None,
            "Action" | "NotAction" | "Resource" | "NotResource" => set(value, text),
            "Principal" | "NotPrincipal" => principals(value),
            "Condition" => each_member(value, |_, keys| each_member(keys, |_, values| set(values, text))),
            _ => value.clone(),
        };
        Some((name.clone(), value))
    };
    members.iter().filter_map(respell).collect()
}

fn principals(written: &Value) -> Value {
    if written == "*" {
        return json!({"AWS": "*"});
    }
    each_member(written, |sort, names| set(names, if sort == "AWS" { account_or_arn } else { text }))
}

/// AWS turns an account ID into the ARN of its root. Going the other way needs no partition.
fn account_or_arn(principal: &Value) -> Value {
    match principal.as_str().unwrap_or_default().split(':').collect::<Vec<_>>()[..] {
        ["arn", _, "iam", "", account, "root"] if is_account_id(account) => account.into(),
        _ => text(principal),
    }
}

fn is_account_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Quotation marks around numbers and Booleans are optional.
fn text(value: &Value) -> Value {
    match value {
        Value::Bool(_) | Value::Number(_) => value.to_string().into(),
        _ => value.clone(),
    }
}

/// Items in no order, where a list of one is the same as its item.
fn set(written: &Value, respell: fn(&Value) -> Value) -> Value {
    match <[Value; 1]>::try_from(distinct(written, respell)) {
        Ok([only]) if !only.is_array() => only,
        Ok(nested) => Value::Array(nested.into()),
        Err(items) => Value::Array(items),
    }
}

fn distinct(written: &Value, respell: fn(&Value) -> Value) -> Vec<Value> {
    let items = super::items(written);
    let by_text: BTreeMap<_, _> =
        items.iter().map(respell).map(sorted).map(|item| (item.to_string(), item)).collect();
    by_text.into_values().collect()
}

fn each_member(written: &Value, respell: impl Fn(&str, &Value) -> Value) -> Value {
    match written {
        Value::Object(members) => {
            members.iter().map(|(name, value)| (name.clone(), respell(name, value))).collect()
        }
        _ => written.clone(),
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_object().is_some_and(Map::is_empty)
}

fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}
