use proptest::prelude::*;

use super::{
    Actual,
    Cause::{self, *},
    Diff, assume_applied,
    fields::Fields,
    *,
};
use crate::api::Ref;

/// Fields from `path=value` words; a bare word manages that list.
fn fields(words: &str) -> Fields {
    let mut fields = Fields::default();
    for word in words.split_whitespace() {
        match word.split_once('=') {
            Some((path, value)) => drop(fields.set(path, value)),
            None => fields.list(word),
        }
    }
    fields
}

fn read(fields: Fields) -> Actual {
    Actual { fields, ..Actual::default() }
}

fn compare(before: &str, desired: &str, actual: &str) -> Diff {
    diff(&fields(desired), &read(fields(actual)), &assume_applied(&fields(before)))
}

fn causes(diff: &Diff) -> Vec<(&str, Cause)> {
    diff.changes.iter().map(|change| (change.path.as_str(), change.cause)).collect()
}

#[test]
fn an_edit_and_a_drift_in_one_object_are_told_apart() {
    assert_eq!(causes(&compare("a=1 b=1", "a=2 b=1", "a=1 b=9")), [("a", Edit), ("b", Drift)]);
}

#[test]
fn a_field_left_out_is_let_go_and_not_reset() {
    let diff = compare("a=1 rules rules[x]=1", "", "a=1 rules[x]=1");
    assert_eq!(diff.released, ["a", "rules"]);
    assert!(diff.changes.is_empty() && diff.applied.is_empty());
}

#[test]
fn only_our_own_map_entries_are_removed() {
    let diff = compare("tags[ours]=1", "", "tags[ours]=1 tags[theirs]=1");
    assert_eq!(causes(&diff), [("tags[ours]", Edit)]);
}

#[test]
fn an_extra_list_entry_is_drift_unless_the_spec_dropped_it() {
    let diff = compare("rules rules[old]=1", "rules", "rules[old]=1 rules[ssh]=1");
    assert_eq!(causes(&diff), [("rules[old]", Edit), ("rules[ssh]", Drift)]);
}

#[test]
fn clearing_a_newly_managed_list_stays_an_edit_until_it_is_done() {
    let (desired, actual) = (fields("rules"), read(fields("rules[default]=1")));
    let first = diff(&desired, &actual, &AppliedByPath::new());
    let second = diff(&desired, &actual, &first.applied);
    assert_eq!(causes(&second), [("rules[default]", Edit)]);
}

#[test]
fn an_unresolved_peer_protects_the_peers_that_were_known_and_no_other_entry() {
    let mut desired = fields("rules");
    desired.entry("rules", "db", "").refers_to([&Ref::to_name("db")]);
    let mut actual = fields("rules[ssh]=1");
    for peer in ["sg-known", "sg-added"] {
        actual.entry("rules", peer, "").refers_to([&Ref::to_id(peer)]);
    }
    let diff = diff(&desired, &read(actual), &assume_applied(&fields("rules rules[sg-known]=")));
    assert_eq!(causes(&diff), [("rules[sg-added]", Drift), ("rules[ssh]", Drift)]);
}

#[test]
fn an_unverifiable_value_is_trusted_until_the_spec_moves() {
    let actual = Actual {
        fields: fields("image=ami-1"),
        unverifiable: ["image".to_owned()].into(),
        ..Actual::default()
    };
    let applied = assume_applied(&fields("image=old*"));
    assert_eq!(causes(&diff(&fields("image=old*"), &actual, &applied)), []);
    assert_eq!(causes(&diff(&fields("image=new*"), &actual, &applied)), [("image", Edit)]);
    let announced = [("image".to_owned(), Applied::Applying)].into();
    assert_eq!(causes(&diff(&fields("image=new*"), &actual, &announced)), [("image", Edit)]);
}

proptest! {
    #[test]
    fn making_the_changes_leaves_nothing_to_change(
        [before, desired, actual] in prop::array::uniform3(r"(rules )(([ab]|(rules|tags)\[[xyz]\])=[12] ){0,8}"),
    ) {
        let (desired, mut actual) = (fields(&desired), fields(&actual));
        let first = diff(&desired, &read(actual.clone()), &assume_applied(&fields(&before)));
        for change in first.changes {
            actual.values.remove(&change.path);
            actual.set(change.path, change.desired);
        }
        let second = diff(&desired, &read(actual), &first.applied);
        prop_assert_eq!(second.changes, []);
        prop_assert_eq!(second.applied, assume_applied(&desired));
    }
}
