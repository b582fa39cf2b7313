use std::collections::BTreeSet;

use fastrand::Rng;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::{collection, prelude::*, sample::select};
use serde_json::{Value, json};

use super::Policy;

fn policy(written: Value) -> Policy {
    serde_json::from_value(written).unwrap()
}

/// What a statement means, with no spelling of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Meaning {
    allows: bool,
    negated: bool,
    accounts: BTreeSet<u64>,
    actions: BTreeSet<&'static str>,
    resources: BTreeSet<&'static str>,
    needs_tls: Option<bool>,
}

fn meanings() -> impl Strategy<Value = BTreeSet<Meaning>> {
    let some_of = |choices: &'static [&'static str]| collection::btree_set(select(choices), 1..3);
    let statement = (
        any::<(bool, bool, Option<bool>)>(),
        collection::btree_set(111_111_111_111..111_111_111_114_u64, 1..3),
        some_of(&["s3:GetObject", "s3:PutObject", "s3:*"]),
        some_of(&["*", "arn:aws:s3:::a/100%25 + é", "arn:aws:s3:::a/100% + é"]),
    )
        .prop_map(|((allows, negated, needs_tls), accounts, actions, resources)| Meaning {
            allows,
            negated,
            accounts,
            actions,
            resources,
            needs_tls,
        });
    collection::btree_set(statement, 1..4)
}

fn spell(statements: &BTreeSet<Meaning>, seed: u64) -> Value {
    let rng = &mut Rng::with_seed(seed);
    let statements = statements.iter().map(|meaning| spell_statement(meaning, rng)).collect();
    json!({"Version": "2012-10-17", "Statement": spell_list(statements, rng)})
}

fn spell_statement(meaning: &Meaning, rng: &mut Rng) -> Value {
    let accounts = meaning.accounts.iter().map(|id| match rng.u8(..3) {
        0 => json!(id),
        1 => json!(id.to_string()),
        _ => json!(format!("arn:aws:iam::{id}:root")),
    });
    let texts = |texts: &BTreeSet<&str>| texts.iter().map(|text| json!(text)).collect();
    let mut members = vec![
        ("Effect", json!(if meaning.allows { "Allow" } else { "Deny" })),
        ("Principal", json!({"AWS": spell_list(accounts.collect(), rng)})),
        (if meaning.negated { "NotAction" } else { "Action" }, spell_list(texts(&meaning.actions), rng)),
        ("Resource", spell_list(texts(&meaning.resources), rng)),
    ];
    if let Some(needed) = meaning.needs_tls {
        let value = if rng.bool() { json!(needed) } else { json!(needed.to_string()) };
        members.push(("Condition", json!({"Bool": {"aws:SecureTransport": spell_list(vec![value], rng)}})));
    } else if rng.bool() {
        members.push(("Condition", json!({})));
    }
    if rng.bool() {
        members.push(("Sid", json!("")));
    }
    rng.shuffle(&mut members);
    members.into_iter().collect()
}

fn spell_list(mut items: Vec<Value>, rng: &mut Rng) -> Value {
    if rng.u8(..4) == 0 {
        items.push(items[0].clone());
    }
    rng.shuffle(&mut items);
    if items.len() == 1 && rng.bool() { items.remove(0) } else { Value::Array(items) }
}

/// Any JSON, rich in the words that policies use.
fn any_document() -> impl Strategy<Value = Value> {
    let word = || select(&["Statement", "Principal", "AWS", "Action", "Condition", "Sid", "Id", "*", ""][..]);
    let object = move |values: BoxedStrategy<Value>| {
        collection::vec((word(), values), 0..4).prop_map(Value::from_iter)
    };
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        word().prop_map(Value::from),
    ];
    let value = leaf.prop_recursive(5, 40, 4, move |inner| {
        prop_oneof![collection::vec(inner.clone(), 0..3).prop_map(Value::Array), object(inner)]
    });
    object(value.boxed())
}

proptest! {
    #[test]
    fn spelling_makes_no_difference(meaning in meanings(), seeds: (u64, u64)) {
        let as_yaml = policy(spell(&meaning, seeds.0));
        let as_text = policy(format!("{:#}", spell(&meaning, seeds.1)).into());
        prop_assert_eq!(as_yaml.canonical().to_string(), as_text.canonical().to_string());
    }

    #[test]
    fn meaning_makes_a_difference(meaning in meanings(), other in meanings(), part in 0..6, seed: u64) {
        let mut changed = meaning.clone();
        let (mut statement, donor) = (changed.pop_first().unwrap(), other.first().unwrap().clone());
        match part {
            0 => statement.allows ^= true,
            1 => statement.negated ^= true,
            2 => statement.accounts = donor.accounts,
            3 => statement.actions = donor.actions,
            4 => statement.resources = donor.resources,
            _ => statement.needs_tls = donor.needs_tls,
        }
        changed.insert(statement);
        let canonical = |meaning| policy(spell(meaning, seed)).canonical();
        prop_assert_eq!(canonical(&meaning) == canonical(&changed), meaning == changed);
    }

    #[test]
    fn what_is_sent_reads_back_encoded_or_not(meaning in meanings(), seed: u64) {
        let sent = policy(spell(&meaning, seed));
        let encoded = utf8_percent_encode(&sent.to_json(), NON_ALPHANUMERIC).to_string();
        prop_assert_eq!(&Policy::from_aws(Some(&encoded)).unwrap(), &sent);
        prop_assert_eq!(&Policy::from_aws(Some(&sent.to_json())).unwrap(), &sent);
    }

    #[test]
    fn any_document_has_a_canonical_form_that_is_its_own(document in any_document()) {
        let canonical = policy(document).canonical();
        prop_assert_eq!(policy(canonical.clone()).canonical(), canonical);
    }
}

#[test]
fn anyone_and_the_implied_version_have_two_spellings() {
    assert_eq!(
        policy(json!({"Statement": {"Principal": "*"}})).canonical(),
        policy(json!({"Version": "2008-10-17", "Statement": [{"Principal": {"AWS": ["*"]}}]})).canonical(),
    );
}

#[test]
fn a_root_arn_is_an_account_only_as_a_principal() {
    let with = |name: &str| policy(json!({"Statement": {"Resource": name}})).canonical();
    assert_ne!(with("arn:aws:iam::111111111111:root"), with("111111111111"));
}

#[test]
fn an_empty_value_means_no_policy() {
    for none in [policy(json!("")), policy(json!({})), policy(json!("{}")), Policy::from_aws(None).unwrap()] {
        assert!(none.is_empty());
        assert_eq!(none.canonical(), json!({}));
    }
}

#[test]
fn arn_of_is_kept_even_from_text() {
    let arn = json!({"arnOf": {"kind": "Bucket", "name": "logs"}, "suffix": "/*"});
    let written = policy(json!({"Statement": [{"Resource": [arn]}]}).to_string().into());
    assert_eq!(serde_json::to_value(&written).unwrap()["Statement"][0]["Resource"][0], arn);
    assert_eq!(written.canonical()["Statement"][0]["Resource"], arn);
}

#[test]
fn a_version_that_was_taken_for_a_date_is_mended() {
    assert_eq!(policy(json!({"Version": "2012-10-17T00:00:00Z"})).to_json(), r#"{"Version":"2012-10-17"}"#);
}

#[test]
fn what_is_no_policy_is_refused() {
    for (written, complaint) in [
        (json!("{oops"), "not valid JSON"),
        (json!(["a"]), "is an object"),
        (json!({"Statement": {"Resource": {"arnOf": "logs"}}}), "{arnOf: {kind, name}}"),
    ] {
        let error = Policy::try_from(written).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn size_leaves_out_white_space_and_unresolved_arns() {
    let written = policy(r#"{ "A": "b c", "D": {"arnOf": {"kind": "Bucket", "name": "logs"}} }"#.into());
    assert_eq!(written.check_size("policy", 17), Ok(()));
    assert_eq!(written.check_size("policy", 16).unwrap_err(), "policy has 17 characters, and AWS allows 16");
}

#[test]
fn the_version_is_sent_first() {
    let written = policy(json!({"Id": "a", "Statement": {"Effect": "Deny"}, "Version": "2012-10-17"}));
    assert_eq!(written.to_json(), r#"{"Version":"2012-10-17","Id":"a","Statement":{"Effect":"Deny"}}"#);
}
