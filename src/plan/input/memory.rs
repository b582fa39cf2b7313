//! What one process remembers about one object. Losing it costs time, never safety.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    api::{Operation, PendingOperation},
    plan::{
        diff::{Cause, Change, fields::Fields},
        model::{
            failure::{Failure, FailureClass},
            resource::ResourceMeta,
        },
    },
};

/// A field corrected this often within this time is left alone for as long again.
pub(crate) const CONTEST_CORRECTIONS: usize = 5;
pub(crate) const CONTEST_PERIOD: Duration = Duration::from_mins(10);
/// How long after a write a path that flickers may still show its old value, if the window allows.
const LONGEST_FLICKER: Duration = Duration::from_mins(1);

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Created(String),
    Done,
    Failed(Failure),
}

/// Who, by a change event, has just changed the resource.
#[derive(Clone, Debug)]
pub struct Actor {
    pub actor: String,
    pub acted_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub actor: Option<Actor>,
    /// AWS's answer to this process's latest intent, by token.
    answer: Option<(String, Answer)>,
    /// The failures within that answer, by rollback group.
    failed_groups: Vec<(&'static str, Failure)>,
    pending: Option<FirstSeen>,
    /// The spec's generation, and when this process first saw it.
    generation: Option<(i64, Duration)>,
    /// Since when every write of this generation has been refused as too early.
    early_since: Option<Duration>,
    /// When this process last saw an operation pending, or else first saw the object.
    busy_at: Option<Duration>,
    /// When this process last saw an update pending that it has no answer to, if within the window.
    unanswered_update_at: Option<Duration>,
    /// Writes that reads have yet to show, by resource ID and path.
    unseen: BTreeMap<(String, String), Unseen>,
    /// When each path's drift was lately corrected.
    corrections: BTreeMap<String, Vec<Duration>>,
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
    flickers: bool,
    /// Whether a read has shown the new value. Only a path that flickers is remembered past that.
    was_shown: bool,
}

impl Memory {
    /// Starts the clock on a pending operation that is new to this process, and forgets what is
    /// older than the window.
    pub fn advance(&mut self, pending: Option<&PendingOperation>, uptime: Duration, window: Duration) {
        let intent = pending.map(|pending| (pending.token.clone(), pending.started_at));
        if self.pending.as_ref().map(|observations| &observations.intent) != intent.as_ref() {
            self.pending = intent.map(|intent| FirstSeen { intent, at: uptime });
        }
        if pending.is_some() || self.busy_at.is_none() {
            self.busy_at = Some(uptime);
        }
        if pending.is_some_and(|pending| pending.r#type == Operation::Update && !self.is_answered(pending)) {
            self.unanswered_update_at = Some(uptime);
        }
        self.unanswered_update_at.take_if(|at| uptime.saturating_sub(*at) >= window);
        self.unseen.retain(|_, write| {
            uptime.saturating_sub(write.at)
                < if write.was_shown { window.min(LONGEST_FLICKER) } else { window }
        });
        self.deleted.retain(|_, at| uptime.saturating_sub(*at) < window);
        let is_recent = |at: &Duration| uptime.saturating_sub(*at) < CONTEST_PERIOD;
        self.corrections.retain(|_, times| {
            if times.len() < CONTEST_CORRECTIONS {
                times.retain(is_recent);
            }
            times.last().is_some_and(is_recent)
        });
        free_if_empty(&mut self.unseen);
        free_if_empty(&mut self.deleted);
        free_if_empty(&mut self.corrections);
    }

    pub fn note_generation(&mut self, generation: i64, uptime: Duration) {
        if self.generation.is_none_or(|(known, _)| known != generation) {
            self.generation = Some((generation, uptime));
            self.early_since = None;
        }
    }

    /// Turns those of a write's failures that have been too early for a whole window into rejections.
    pub fn escalate<'f>(
        &mut self,
        failures: impl Iterator<Item = &'f mut Failure>,
        uptime: Duration,
        window: Duration,
    ) {
        let since = self.early_since.take().unwrap_or(uptime);
        for failure in failures.filter(|failure| failure.class == FailureClass::Early) {
            self.early_since = Some(since);
            if uptime.saturating_sub(since) >= window {
                failure.class = FailureClass::Rejected;
            }
        }
    }

    pub fn note_answer(&mut self, token: &str, answer: Answer, failed_groups: Vec<(&'static str, Failure)>) {
        if let Answer::Created(created) = &answer {
            self.unseen.retain(|(id, _), _| id != created);
        }
        self.answer = Some((token.to_owned(), answer));
        self.failed_groups = failed_groups;
    }

    pub fn note_written(&mut self, id: &str, changes: &[Change], uptime: Duration) {
        for change in changes {
            let write = Unseen {
                before: change.actual.clone(),
                written: change.desired.clone(),
                at: uptime,
                flickers: change.handling.flickers,
                was_shown: false,
            };
            self.unseen.insert((id.to_owned(), change.path.clone()), write);
            // Access that was added by hand is taken away however often it comes back.
            if change.cause == Cause::Drift && !change.narrows {
                self.corrections.entry(change.path.clone()).or_default().push(uptime);
            }
        }
    }

    /// Once a read shows anything but the old value, the old value is no longer lag, unless it flickers.
    pub fn note_read(&mut self, id: &str, actual: &Fields) {
        self.unseen.retain(|(of, path), write| {
            if of != id || actual.value(path) == write.before.as_ref() {
                return true;
            }
            write.was_shown = write.flickers && actual.value(path) == write.written.as_ref();
            write.was_shown
        });
    }

    pub fn note_deleted(&mut self, id: String, token: Option<String>, uptime: Duration) {
        self.deleted.insert((id, token), uptime);
    }

    pub(crate) fn answer_to(&self, token: &str) -> Option<&Answer> {
        self.answer.as_ref().filter(|(answered, _)| answered == token).map(|(_, answer)| answer)
    }

    pub(crate) fn failed_groups(&self, token: &str) -> &[(&'static str, Failure)] {
        if self.answer_to(token).is_some() { &self.failed_groups } else { &[] }
    }

    /// Whether the latest write was refused because something is in use, or busy.
    pub(crate) fn was_busy(&self) -> bool {
        matches!(&self.answer, Some((_, Answer::Failed(failure))) if failure.class == FailureClass::Busy)
    }

    /// How long this process has known the present generation of the spec.
    pub(crate) fn generation_age(&self, uptime: Duration) -> Duration {
        self.generation.map_or(Duration::ZERO, |(_, at)| uptime.saturating_sub(at))
    }

    fn is_answered(&self, pending: &PendingOperation) -> bool {
        match self.answer_to(&pending.token) {
            Some(Answer::Failed(failure)) => failure.is_refusal(),
            answer => answer.is_some(),
        }
    }

    pub(crate) fn update_may_yet_land(&self) -> bool {
        self.unanswered_update_at.is_some()
    }

    /// How long this process has known of the pending operation.
    pub(crate) fn pending_for(&self, uptime: Duration) -> Duration {
        self.pending.as_ref().map_or(Duration::ZERO, |observations| uptime.saturating_sub(observations.at))
    }

    /// For how long no write can have been sent, as far as this process can tell.
    pub(crate) fn calm_for(&self, uptime: Duration) -> Duration {
        self.busy_at.map_or(Duration::ZERO, |at| uptime.saturating_sub(at))
    }

    pub(crate) fn is_lagging(&self, id: &str, path: &str) -> bool {
        self.lagging_paths(id).any(|lagging| lagging == path)
    }

    pub(crate) fn lagging_paths(&self, id: &str) -> impl Iterator<Item = &str> {
        let lagging = self.unseen.iter().filter(move |((of, _), write)| of == id && !write.was_shown);
        lagging.map(|((_, path), _)| path.as_str())
    }

    /// Whether this drift is only the old value of a path that flickers.
    pub(crate) fn is_flicker(&self, id: &str, change: &Change) -> bool {
        let write = self.unseen.get(&(id.to_owned(), change.path.clone()));
        write.filter(|_| change.cause == Cause::Drift).is_some_and(|write| {
            write.was_shown && (&write.before, &write.written) == (&change.actual, &change.desired)
        })
    }

    /// What this process wrote to a path, while reads still show the old value.
    pub(crate) fn written(&self, id: &str, path: &str) -> Option<&Value> {
        self.unseen.get(&(id.to_owned(), path.to_owned()))?.written.as_ref()
    }

    /// This process's writes that a read may not show yet.
    pub fn unseen_changes(&self, id: &str) -> impl Iterator<Item = Change> {
        self.unseen.iter().filter(move |((of, _), _)| of == id).map(|((_, path), write)| Change {
            desired: write.written.clone(),
            actual: write.before.clone(),
            ..Change::new(path, None, None, Cause::Edit)
        })
    }

    pub(crate) fn is_contested(&self, path: &str) -> bool {
        self.corrections.get(path).is_some_and(|times| times.len() >= CONTEST_CORRECTIONS)
    }

    pub(crate) fn has_deleted(&self, found: &ResourceMeta) -> bool {
        self.deleted.contains_key(&(found.id.clone(), found.token().map(str::to_owned)))
    }
}

/// An emptied map keeps its last node, which over thousands of objects comes to megabytes.
fn free_if_empty<K, V>(map: &mut BTreeMap<K, V>) {
    if map.is_empty() {
        *map = BTreeMap::new();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a path that was corrected in these minutes is contested in that one.
    fn is_contested(corrected: &[u64], minute: u64) -> bool {
        let mut memory = Memory::default();
        for &at in corrected {
            memory.advance(None, Duration::from_mins(at), Duration::ZERO);
            memory.note_written(
                "id",
                &[Change::new("size", None, None, Cause::Drift)],
                Duration::from_mins(at),
            );
        }
        memory.advance(None, Duration::from_mins(minute), Duration::ZERO);
        memory.is_contested("size")
    }

    #[test]
    fn five_corrections_within_ten_minutes_contest_a_path_for_ten_more() {
        assert!(!is_contested(&[0, 1, 2, 3], 4));
        assert!(!is_contested(&[0, 3, 6, 9, 12], 12));
        assert!(is_contested(&[0, 2, 4, 6, 8], 17));
        assert!(!is_contested(&[0, 2, 4, 6, 8], 18));
    }
}
