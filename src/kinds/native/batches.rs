//! Splitting an update into the batches that a native kind sends one by one.

use std::collections::BTreeMap;

use serde_json::Value;

use super::kind::Kind;
use crate::{
    kinds::resource::{Update, UpdateInput},
    plan::{
        Change,
        diff::fields::{TAGS, top_level},
    },
};

pub struct Part {
    pub changes: Vec<Change>,
    /// The same, with earlier writes that the call would otherwise undo.
    sent: Vec<Change>,
    token: String,
}

impl Part {
    pub fn update<'a>(&'a self, whole: &Update<'a, Value>) -> Update<'a, Value> {
        Update { changes: &self.sent, token: &self.token, ..*whole }
    }
}

/// Tags come first, as they hold the proof of ownership.
pub fn split<K: Kind>(input: &UpdateInput<'_>) -> Vec<Part> {
    let mut batches: BTreeMap<Option<&str>, Vec<Change>> = BTreeMap::new();
    for change in input.update.changes {
        batches.entry(batch_of::<K>(change)).or_default().push(change.clone());
    }
    let part = |(number, (batch, changes)): (usize, (Option<&str>, Vec<Change>))| {
        let carried = input.unseen.iter().filter(|unseen| {
            K::is_carried_along(&unseen.path)
                && batch_of::<K>(unseen) == batch
                && changes.iter().all(|change| change.path != unseen.path)
        });
        let sent = changes.iter().chain(carried).cloned().collect();
        Part { changes, sent, token: format!("{}-{number}", input.update.token) }
    };
    batches.into_iter().enumerate().map(part).collect()
}

/// `None` for a tag.
fn batch_of<K: Kind>(change: &Change) -> Option<&str> {
    (top_level(&change.path) != TAGS).then(|| K::batch(&change.path))
}
