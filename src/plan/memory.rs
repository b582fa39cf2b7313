//! What one process remembers about one object. Losing it costs time, never safety.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use serde_json::Value;

use super::{Change, Failure, Fields, Found};
use crate::api::PendingOperation;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Created(String),
    Done,
    Failed(Failure),
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// AWS's answer to this process's latest intent, by token.
    answer: Option<(String, Answer)>,
    pending: Option<FirstSeen>,
    /// Writes that reads have yet to show, by path.
    unseen: BTreeMap<String, Unseen>,
    /// When AWS accepted a delete, by the resource's ID and token tag.
    deleted: BTreeMap<(String, Option<String>), Duration>,
}

#[derive(Clone, Debug)]
struct FirstSeen {
    intent: (String, Timestamp),
    at: Duration,
}

#[derive(Clone, Debug)]
struct Unseen {
    before: Option<Value>,
    written: Option<Value>,
    at: Duration,
}

impl Memory {
    /// Starts the clock on a pending operation that is new to this process, and forgets what is
    /// older than the window.
    pub fn advance(&mut self, pending: Option<&PendingOperation>, uptime: Duration, window: Duration) {
        let intent = pending.map(|pending| (pending.token.clone(), pending.started_at));
        if self.pending.as_ref().map(|seen| &seen.intent) != intent.as_ref() {
            self.pending = intent.map(|intent| FirstSeen { intent, at: uptime });
        }
        self.unseen.retain(|_, write| uptime.saturating_sub(write.at) < window);
        self.deleted.retain(|_, at| uptime.saturating_sub(*at) < window);
    }

    pub fn note_answer(&mut self, token: &str, answer: Answer) {
        if matches!(answer, Answer::Created(_)) {
            self.unseen.clear();
        }
        self.answer = Some((token.to_owned(), answer));
    }

    pub fn note_written(&mut self, changes: &[Change], uptime: Duration) {
        for change in changes {
            let write = Unseen { before: change.actual.clone(), written: change.desired.clone(), at: uptime };
            self.unseen.insert(change.path.clone(), write);
        }
    }

    /// Once a read shows anything but the old value, the old value is no longer lag.
    pub fn note_read(&mut self, actual: &Fields) {
        self.unseen.retain(|path, write| actual.value(path) == write.before.as_ref());
    }

    pub fn note_deleted(&mut self, id: String, token: Option<String>, uptime: Duration) {
        self.deleted.insert((id, token), uptime);
    }

    pub(super) fn answer_to(&self, token: &str) -> Option<&Answer> {
        self.answer.as_ref().filter(|(answered, _)| answered == token).map(|(_, answer)| answer)
    }

    /// How long this process has known of the pending operation.
    pub(super) fn pending_for(&self, uptime: Duration) -> Duration {
        self.pending.as_ref().map_or(Duration::ZERO, |seen| uptime.saturating_sub(seen.at))
    }

    pub(super) fn is_lagging(&self, path: &str) -> bool {
        self.unseen.contains_key(path)
    }

    pub(super) fn lagging_paths(&self) -> impl Iterator<Item = &str> {
        self.unseen.keys().map(String::as_str)
    }

    /// What this process wrote to a path, while reads still show the old value.
    pub(super) fn written(&self, path: &str) -> Option<&Value> {
        self.unseen.get(path)?.written.as_ref()
    }

    pub(super) fn has_deleted(&self, found: &Found) -> bool {
        self.deleted.contains_key(&(found.id.clone(), found.token().map(str::to_owned)))
    }
}
