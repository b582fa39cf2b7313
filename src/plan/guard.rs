//! Keeping access narrow: grants wait for limits, and grants that nobody asked for are drift.

use std::collections::BTreeSet;

use super::{Cause, Change, Fields, fields::split_entry, planner::Planner};

impl Planner<'_> {
    /// The entries of the guarded map that are neither in the spec nor among `changes`.
    ///
    /// Those that were there before Stayput removed such entries are kept, since it could not bring
    /// them back. So is one that only restricts, such as a policy that revokes sessions.
    pub(super) fn unasked_entries(
        &mut self,
        desired: &Fields,
        actual: &Fields,
        changes: &[Change],
    ) -> Vec<Change> {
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
        self.status.inherited = (guard.removes && !self.is_hands_off()).then_some(inherited);
        drift
    }

    /// The limits that the spec asks for and that no write is about to put in place.
    pub(super) fn missing_limits(
        &self,
        changes: &[Change],
        is_coming: impl Fn(&Change) -> bool,
    ) -> BTreeSet<String> {
        let Ok(wanted) = self.facts.wanted else { return BTreeSet::new() };
        let limits = wanted.fields.values.iter().filter(|(_, field)| field.limits);
        let missing = limits.filter(|&(path, field)| {
            // Drift that is only reported holds edits back only if it is certainly in a limit.
            let counts = |change: &Change| change.cause == Cause::Edit || !field.grants;
            !field.is_resolved()
                || changes.iter().any(|change| change.path == *path && counts(change) && !is_coming(change))
        });
        missing.map(|(path, _)| path.clone()).collect()
    }
}
