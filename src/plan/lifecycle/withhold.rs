//! Edits that would do harm while another part of the spec is not in place.

use std::collections::BTreeMap;

use crate::{
    api::Status,
    plan::{
        diff::{
            Actual, Cause, Change,
            fields::{Field, Handling, split_entry, top_level},
        },
        drift::attempts,
        input::{Desired, Input},
        model::text::some_of,
        rollback::record,
    },
};

/// The paths that have to wait, each with why.
pub type Withheld = BTreeMap<String, String>;

/// An edit that gives access waits until every limit is in place, or `is_coming`.
pub fn grants(desired: &Desired, changes: &[Change], is_coming: impl Fn(&Change) -> bool) -> Withheld {
    let grants = changes.iter().filter(|it| it.widens && it.cause == Cause::Edit && !it.imposed);
    let grants: Vec<&Change> = grants.collect();
    if grants.is_empty() {
        return Withheld::new();
    }
    let is_missing = |&(path, field): &(&String, &Field)| {
        // Drift that is only reported holds edits back only if it is certainly in a limit.
        let counts = |change: &Change| change.cause == Cause::Edit || !field.grants;
        let is_open = |change: &Change| change.path == *path && counts(change) && !is_coming(change);
        field.limits && (!field.is_resolved() || changes.iter().any(is_open))
    };
    let missing: Vec<&String> =
        desired.fields.values.iter().filter(is_missing).map(|(path, _)| path).collect();
    if missing.is_empty() {
        return Withheld::new();
    }
    grants.into_iter().map(|grant| waits_for(grant, &some_of(&missing))).collect()
}

/// An edit waits for a field that it relies on, and a removal for the entry that is to take its place.
pub fn dependent_edits(
    desired: &Desired,
    status: &Status,
    changes: &[Change],
    withheld: &Withheld,
) -> Withheld {
    let is_blocked = |change: &Change| {
        withheld.contains_key(&change.path)
            || record::was_refused(status, change)
            || attempts::is_not_applied(status, &change.path)
    };
    let missing = Vec::from_iter(desired.fields.values.iter().filter(|&(path, field)| {
        !field.is_resolved() || changes.iter().any(|change| change.path == *path && is_blocked(change))
    }));
    let needs = |change: &Change, path: &str, field: &Field| {
        let Handling { rollback_group, relies_on, .. } = change.handling;
        if change.desired.is_some() {
            return relies_on == Some(top_level(path));
        }
        let is_sibling = rollback_group.is_some() && rollback_group == field.handling.rollback_group;
        // A new resource has nothing to lose.
        is_sibling
            && split_entry(path).is_some()
            && !status.setting_up
            && !record::was_refused(status, change)
    };
    let edits = changes.iter().filter(|change| change.cause == Cause::Edit);
    edits
        .filter_map(|edit| {
            let (path, _) = missing.iter().find(|(path, field)| needs(edit, path, field))?;
            Some(waits_for(edit, path))
        })
        .collect()
}

/// Holds back each change that would trust a deleted principal's name again, and returns those names.
/// The principal of an `arnOf` is another object's, and `stayput refresh --fix` is a person's word.
pub fn trust_in_deleted_principals(input: &Input<'_>, read: &Actual, changes: &mut [Change]) -> Vec<String> {
    let mut all = Vec::new();
    if input.object.open_refresh().is_some_and(|request| request.fix) {
        return all;
    }
    for change in changes {
        let deleted = read.deleted_principals.get(&change.path).into_iter().flatten();
        for arn in deleted.filter(|&arn| input.targets().all(|target| target.arn.as_ref() != Some(arn))) {
            change.kept = true;
            all.push(arn.clone());
        }
    }
    all.sort();
    all.dedup();
    all
}

fn waits_for(change: &Change, what: &str) -> (String, String) {
    (change.path.clone(), format!("{} waits until {what} is in place", change.path))
}
