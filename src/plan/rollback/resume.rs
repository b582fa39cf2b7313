//! `status.resume`: values that a change disturbs for a while, as a resize stops an instance.

use super::record;
use crate::{
    api::{Applied, Status},
    plan::{
        diff::{
            Change,
            fields::{Field, Fields},
        },
        input::Input,
    },
};

/// Stores the value that each of these changes is about to disturb.
pub fn begin(status: &mut Status, changes: &[Change], actual: &Fields) {
    for path in changes.iter().filter_map(|change| change.interrupts) {
        if let Some(value) = actual.value(path) {
            status.resume.entry(path.to_owned()).or_insert_with(|| value.to_string());
            status.applied.insert(path.to_owned(), Applied::Applying);
        }
    }
}

/// Asks for the stored values, where the spec leaves their paths open. `read` has the ignored paths too.
pub fn add_to_comparison(status: &Status, read: &Fields, desired: &mut Fields, actual: &mut Fields) {
    for (path, value) in &status.resume {
        if !desired.values.contains_key(path) {
            let present = read.values.get(path).cloned();
            let value = serde_json::from_str(value).unwrap_or_default();
            desired.values.insert(path.clone(), Field { value, ..present.clone().unwrap_or_default() });
            actual.values.extend(present.map(|field| (path.clone(), field)));
        }
    }
}

/// Forgets the values that are back, and that no further change will disturb.
pub fn end(input: &Input<'_>, status: &mut Status, changes: &[Change], id: &str) {
    let is_open = |path: &str| {
        let interrupts =
            |change: &Change| change.interrupts == Some(path) && !record::was_refused(status, change);
        input.memory.lag.covers(id, path)
            || changes.iter().any(|change| change.path == path || interrupts(change))
    };
    let ended: Vec<String> = status.resume.keys().filter(|path| !is_open(path)).cloned().collect();
    for path in ended {
        status.resume.remove(&path);
        if input.desired.is_ok_and(|desired| desired.fields.value(&path).is_none()) {
            status.applied.remove(&path);
        }
    }
}
