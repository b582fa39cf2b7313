//! Structs of optional settings, handled member by member: one that is left out is not managed.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{api::Tags, plan::Fields};

/// Adds each member that is set, at `path.member`.
pub fn lay_out(fields: &mut Fields, path: &str, settings: &impl Serialize) {
    for (name, value) in members(settings) {
        fields.set(format!("{path}.{name}"), value);
    }
}

/// `present`, with each member that `wanted` sets and `due` picks by its name.
pub fn overlaid<T: Clone + Serialize + DeserializeOwned>(
    present: &T,
    wanted: &T,
    due: impl Fn(&str) -> bool,
) -> T {
    let mut all = members(present);
    all.extend(members(wanted).into_iter().filter(|(name, _)| due(name)));
    serde_json::from_value(all.into()).unwrap_or_else(|_| present.clone())
}

/// The members of `present` that `wanted` sets.
pub fn managed<T: Clone + Serialize + DeserializeOwned>(present: &T, wanted: &T) -> T {
    let (mut kept, wanted) = (members(present), members(wanted));
    kept.retain(|name, _| wanted.contains_key(name));
    serde_json::from_value(kept.into()).unwrap_or_else(|_| present.clone())
}

/// The members that are set.
pub fn members(settings: &impl Serialize) -> Map<String, Value> {
    let Ok(Value::Object(mut members)) = serde_json::to_value(settings) else { return Map::new() };
    members.retain(|_, value| !value.is_null());
    members
}

/// Checks tags meant for what a template or group launches, which must never pass for ownership tags.
pub fn check_launch_tags(field: &str, tags: &Tags) -> Result<(), String> {
    for (key, value) in tags {
        if ["aws:", "stayput:"].iter().any(|prefix| key.to_ascii_lowercase().starts_with(prefix)) {
            return Err(format!("spec.{field}: {key} is reserved, as it starts with aws: or stayput:"));
        }
        if !(1..=128).contains(&key.chars().count()) || value.chars().count() > 256 {
            return Err(format!("spec.{field}: {key}: a key has 1 to 128 characters, a value up to 256"));
        }
    }
    Ok(())
}
