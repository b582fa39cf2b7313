//! `ignoreFields`: paths that are set at create and not compared afterwards.

use serde_json::Value;
use wildmatch::WildMatch;

use super::fields::{Field, Fields, split_entry};
use crate::api::ownership;

/// `a.b` takes in all that lies under it. `a[x]` picks entries by key or label, with `*` and `?`.
fn matches(pattern: &str, path: &str, field: &Field) -> bool {
    match (split_entry(pattern), split_entry(path)) {
        (None, _) => lies_under(path, pattern),
        (Some((picked, wanted)), Some((collection, key))) if picked == collection => {
            let wanted = WildMatch::new(wanted);
            wanted.matches(key) || field.label.as_ref().is_some_and(|label| wanted.matches(label))
        }
        (Some(_), _) => false,
    }
}

fn lies_under(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Takes the ignored paths out of both sides. While a new resource is being set up, what the spec
/// gives is still applied.
pub fn remove_ignored(patterns: &[String], setting_up: bool, desired: &mut Fields, actual: &mut Fields) {
    let patterns: Vec<&String> =
        patterns.iter().filter(|pattern| !setting_up || split_entry(pattern).is_some()).collect();
    let is_kept = |path: &str| {
        ownership::is_own_path(path)
            || desired.values.get(path).is_some_and(|field| setting_up || field.imposed)
    };
    let both = desired.values.iter().chain(&actual.values);
    let ignored: Vec<String> = both
        .filter(|(path, field)| {
            patterns.iter().any(|pattern| matches(pattern, path, field)) && !is_kept(path)
        })
        .map(|(path, _)| path.clone())
        .collect();
    for path in ignored {
        desired.values.remove(&path);
        actual.values.remove(&path);
    }
    desired.lists.retain(|list| !patterns.iter().any(|pattern| lies_under(list, pattern)));
}

pub fn is_ignored(patterns: &[String], path: &str) -> bool {
    patterns.iter().any(|pattern| lies_under(path, pattern))
}

/// Refuses a pattern that could never match. `schema` describes the kind's own fields and `tags`.
pub fn check_ignored(patterns: &[String], schema: &Value, fields: &Fields) -> Result<(), String> {
    for (index, pattern) in patterns.iter().enumerate() {
        let refuse = |why: String| Err(format!("spec.ignoreFields[{index}]: {pattern:?} {why}"));
        let entry = split_entry(pattern);
        let path = entry.map_or(pattern.as_str(), |(collection, _)| collection);
        let Some(field) = path.split('.').try_fold(schema, |outer, name| outer.get("properties")?.get(name))
        else {
            let known = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
            return refuse(format!(
                "names no field; there are {}",
                known.cloned().collect::<Vec<_>>().join(", ")
            ));
        };
        if entry.is_some() && field.get("items").or(field.get("additionalProperties")).is_none() {
            return refuse(format!("picks an entry, but {path} is no list or map"));
        }
        if let Some(whole) =
            fields.values.keys().find(|&whole| whole != pattern && lies_under(pattern, whole))
        {
            return refuse(format!("is part of {whole}, which can only be ignored whole"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn left(patterns: &[&str], setting_up: bool) -> String {
        let (mut desired, mut actual) = (Fields::default(), Fields::default());
        desired.set("size", 1);
        desired.set("sizeLimit", 1);
        desired.set("boundary", "arn").imposed();
        actual.entry("ingress", "tcp 22 0.0.0.0/0", "").labelled("");
        actual.entry("ingress", "tcp 80 sg-1", "").labelled("elbv2.k8s.aws/target");
        actual.entry("tags", "stayput:token", "t");
        let patterns: Vec<String> = patterns.iter().map(ToString::to_string).collect();
        remove_ignored(&patterns, setting_up, &mut desired, &mut actual);
        desired.values.into_keys().chain(actual.values.into_keys()).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn only_what_is_named_is_ignored_and_never_what_is_imposed_or_proves_ownership() {
        let patterns = ["size", "boundary", "tags", "ingress[elbv2.k8s.aws/*]"];
        assert_eq!(
            left(&patterns, false),
            "boundary, sizeLimit, ingress[tcp 22 0.0.0.0/0], tags[stayput:token]"
        );
        assert!(
            left(&patterns, true).starts_with("boundary, size, sizeLimit, ingress[tcp 22 0.0.0.0/0], tags")
        );
    }

    #[test]
    fn a_pattern_that_cannot_match_is_refused() {
        let schema =
            json!({"properties": {"size": {}, "rules": {"items": {}}, "image": {"properties": {"id": {}}}}});
        let mut fields = Fields::default();
        fields.set("image", json!({"id": "ami-1"}));
        let check = |pattern: &str| check_ignored(&[pattern.to_owned()], &schema, &fields);
        assert_eq!((check("size"), check("rules[a.b]"), check("image")), (Ok(()), Ok(()), Ok(())));
        assert!(check("sise").unwrap_err().contains("names no field; there are image, rules, size"));
        assert!(check("size[x]").unwrap_err().contains("no list or map"));
        assert!(check("image.id").unwrap_err().contains("ignored whole"));
    }
}
