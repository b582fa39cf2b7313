//! What has to wait: a grant for its limits, an old entry for the new ones. A grant that nobody asked for is drift.

use std::collections::{BTreeMap, BTreeSet};

use crate::plan::{
    diff::{
        Cause, Change,
        fields::{Fields, Handling, split_entry, top_level},
    },
    planner::Planner,
};

impl Planner<'_> {
    /// The entries of the guarded map that are neither in the spec nor among `changes`.
    ///
    /// Those that were there before Stayput removed such entries are kept, since it could not bring
    /// them back. So is one that only restricts, such as a policy that revokes sessions.
    pub fn unasked_entries(&mut self, desired: &Fields, actual: &Fields, changes: &[Change]) -> Vec<Change> {
        let Some(guard) = desired.guarded else { return Vec::new() };
        let is_unasked = |path: &String| {
            split_entry(path).is_some_and(|(map, _)| map == guard.map)
                && !desired.values.contains_key(path)
                && changes.iter().all(|change| change.path != *path)
        };
        let unasked = Vec::from_iter(actual.values.iter().filter(|(path, _)| is_unasked(path)));
        let is_new = self.status.setting_up;
        let mut inherited = self.status.inherited.take().filter(|_| guard.removes).unwrap_or_else(|| {
            let found = unasked.iter().map(|&(path, _)| path.clone());
            if is_new && guard.removes { Vec::new() } else { found.collect() }
        });
        inherited.retain(|path| !desired.values.contains_key(path));
        let drift = unasked.into_iter().map(|(path, field)| Change {
            kept: inherited.contains(path) || !field.grants,
            ..Change::new(path, None, Some(field), Cause::Drift)
        });
        let drift = drift.collect();
        self.status.inherited = (guard.removes && !self.is_read_only()).then_some(inherited);
        drift
    }

    /// Adds to `withheld` the edits that would do harm while another part of the spec cannot be applied.
    pub fn withhold_dependent_edits(&self, changes: &[Change], withheld: &mut BTreeMap<String, String>) {
        let Ok(desired) = self.input.desired else { return };
        let is_blocked = |change: &Change| withheld.contains_key(&change.path) || self.was_refused(change);
        let missing = Vec::from_iter(desired.fields.values.iter().filter(|&(path, field)| {
            !field.is_resolved() || changes.iter().any(|change| change.path == *path && is_blocked(change))
        }));
        for change in changes.iter().filter(|change| change.cause == Cause::Edit) {
            let Handling { rollback_group, relies_on, .. } = change.handling;
            let awaited = missing.iter().find(|(path, field)| match change.desired {
                Some(_) => relies_on == Some(top_level(path)),
                // An entry may be what the missing one is to replace. A new resource has nothing to lose.
                None => {
                    let is_sibling =
                        rollback_group.is_some() && rollback_group == field.handling.rollback_group;
                    is_sibling
                        && split_entry(path).is_some()
                        && !self.status.setting_up
                        && !self.was_refused(change)
                }
            });
            if let Some((path, _)) = awaited {
                withheld
                    .insert(change.path.clone(), format!("{} waits until {path} is in place", change.path));
            }
        }
    }

    /// The limits that the spec asks for and that no write is about to put in place.
    pub fn missing_limits(
        &self,
        changes: &[Change],
        is_coming: impl Fn(&Change) -> bool,
    ) -> BTreeSet<String> {
        let Ok(desired) = self.input.desired else { return BTreeSet::new() };
        let limits = desired.fields.values.iter().filter(|(_, field)| field.limits);
        let missing = limits.filter(|&(path, field)| {
            // Drift that is only reported holds edits back only if it is certainly in a limit.
            let counts = |change: &Change| change.cause == Cause::Edit || !field.grants;
            !field.is_resolved()
                || changes.iter().any(|change| change.path == *path && counts(change) && !is_coming(change))
        });
        missing.map(|(path, _)| path.clone()).collect()
    }
}
