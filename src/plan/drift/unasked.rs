//! Entries of a shared map that grant access, such as inline policies. One that nobody asked for is drift.

use crate::{
    api::Status,
    plan::{
        diff::{
            Cause, Change,
            fields::{Fields, split_entry},
        },
        input::Input,
    },
};

/// The entries of the guarded map that are neither in the spec nor among `changes`.
///
/// Those that were there before Stayput removed such entries are kept, since it could not bring
/// them back. So is one that only restricts, such as a policy that revokes sessions.
pub fn entries(
    input: &Input<'_>,
    status: &mut Status,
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
    let mut inherited = match status.inherited.take() {
        Some(known) if guard.removes => known,
        None if guard.removes && status.setting_up => Vec::new(),
        _ => unasked.iter().map(|&(path, _)| path.clone()).collect(),
    };
    inherited.retain(|path| !desired.values.contains_key(path));
    let drift = unasked.into_iter().map(|(path, field)| Change {
        kept: inherited.contains(path) || !field.grants,
        ..Change::new(path, None, Some(field), Cause::Drift)
    });
    let drift = drift.collect();
    status.inherited = (guard.removes && !input.is_read_only()).then_some(inherited);
    drift
}
