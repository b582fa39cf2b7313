//! The principals of a policy in its canonical form.
//!
//! Once a user or role is deleted, AWS shows its unique ID in the place of its ARN. So a later holder of the
//! name inherits nothing, unless the policy is written again.

use std::collections::BTreeSet;

use serde_json::Value;

use super::items;

pub fn names_a_deleted_one(policy: &Value) -> bool {
    let is_unique_id = |name: &str| name.starts_with("AROA") || name.starts_with("AIDA");
    allowed(policy).into_iter().any(is_unique_id)
}

/// The ARNs that `wanted` allows and `present` does not name.
pub fn missing(wanted: &Value, present: &Value) -> Vec<String> {
    let (wanted, present) = (allowed(wanted), allowed(present));
    wanted.difference(&present).filter(|name| name.starts_with("arn:")).map(|&name| name.to_owned()).collect()
}

/// Who gains by being named: the `Principal` of an Allow, and the `NotPrincipal` of a Deny.
fn allowed(policy: &Value) -> BTreeSet<&str> {
    let named = items(&policy["Statement"]).iter().flat_map(|statement| {
        let member = if statement["Effect"] == "Allow" { "Principal" } else { "NotPrincipal" };
        items(&statement[member]["AWS"])
    });
    named.filter_map(Value::as_str).collect()
}
