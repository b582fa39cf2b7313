//! A label selector, for manifests that the API server does not hold yet.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use kube::core::{Expression, SelectorExt};
use serde_json::Value;

pub struct Selector(kube::core::Selector);

impl Selector {
    /// kube can match and print a selector, but not read one.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let mut depth = 0;
        let terms = text.split(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ',' && depth == 0
        });
        let terms: anyhow::Result<kube::core::Selector> = terms.map(expression).collect();
        Ok(Self(terms.with_context(|| format!("{text:?} is not a selector such as app=web,tier!=test"))?))
    }

    pub fn matches(&self, labels: &Value) -> bool {
        self.0
            .matches(&serde_json::from_value::<BTreeMap<String, String>>(labels.clone()).unwrap_or_default())
    }
}

fn expression(term: &str) -> anyhow::Result<Expression> {
    let term = term.trim();
    if let Some((head, values)) = term.strip_suffix(')').and_then(|term| term.split_once('(')) {
        let values = values.split(',').map(|value| value.trim().to_owned()).collect();
        return match head.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "in"] => Ok(Expression::In(key(name)?, values)),
            [name, "notin"] => Ok(Expression::NotIn(key(name)?, values)),
            _ => anyhow::bail!("expected in or notin before the bracket"),
        };
    }
    Ok(
        match (term.split_once("!="), term.split_once("==").or(term.split_once('=')), term.strip_prefix('!'))
        {
            (Some((name, value)), ..) => Expression::NotEqual(key(name)?, value.trim().to_owned()),
            (_, Some((name, value)), _) => Expression::Equal(key(name)?, value.trim().to_owned()),
            (.., Some(name)) => Expression::DoesNotExist(key(name)?),
            _ => Expression::Exists(key(term)?),
        },
    )
}

fn key(text: &str) -> anyhow::Result<String> {
    let text = text.trim();
    let allowed = |character: char| character.is_ascii_alphanumeric() || "-_./".contains(character);
    ensure!(!text.is_empty() && text.chars().all(allowed), "{text:?} is not a label's key");
    Ok(text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_are_read_as_kubectl_reads_them() {
        let labels = serde_json::json!({"app": "web", "tier": "front"});
        for (text, matches) in [
            ("app=web", true),
            ("app == web, tier != back", true),
            ("app in (db, web),!old,tier", true),
            ("app notin (web)", false),
            ("old", false),
        ] {
            assert_eq!(Selector::parse(text).unwrap().matches(&labels), matches, "{text}");
        }
        assert!(Selector::parse("").is_err() && Selector::parse("app web").is_err());
    }
}
