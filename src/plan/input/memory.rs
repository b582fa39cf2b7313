//! What one process remembers about one object. Losing it costs time, never safety.

use std::time::Duration;

use jiff::Timestamp;

use super::{contest::Corrections, failing::Failing, lag::Lag, refusals::Refusals};
use crate::{
    api::{Operation, PendingOperation, Status},
    plan::{
        diff::{Cause, Change},
        model::{
            failure::{Effect, FailureClass, Outcome},
            resource::ResourceMeta,
        },
        ownership::claim::Proof,
    },
};

/// Who, by a change event, has just changed the resource.
#[derive(Clone, Debug)]
pub struct Actor {
    pub name: String,
    pub acted_at: Option<Timestamp>,
}

/// The changes of an update that went to AWS together, and what became of them.
#[derive(Clone, Debug)]
pub struct Batch {
    pub changes: Vec<Change>,
    pub outcome: Outcome,
}

/// What AWS said to an intent.
#[derive(Clone, Debug)]
pub struct Answer {
    pub token: String,
    pub request_hash: String,
    /// For an update, that of the first batch that failed.
    pub outcome: Outcome,
    pub batches: Vec<Batch>,
    /// The resource that an update or a delete was for, if this process sent it.
    pub proof: Option<Proof>,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub actor: Option<Actor>,
    pub lag: Lag,
    pub corrections: Corrections,
    pub failing: Failing,
    pub refusals: Refusals,
    /// The answer to this process's latest intent.
    answer: Option<Box<Answer>>,
    pending: Option<FirstSeen>,
    /// The spec's generation, and when this process first saw it.
    generation: Option<(i64, Duration)>,
    /// Since when every write of this generation has been refused as too early.
    early_since: Option<Duration>,
    /// When this process last saw an operation begin or end, or else first saw the object.
    busy_at: Option<Duration>,
    /// When this process last saw an update pending that it has no answer to, if within the window.
    unanswered_update_at: Option<Duration>,
    /// The deletes that AWS accepted within the window.
    deleted: Vec<Deleted>,
    /// Since when reads by these IDs have found nothing.
    missing: Vec<(String, Duration)>,
    /// Since when the object has been known, if its status has never shown a resource or a token.
    blank_since: Option<Duration>,
}

#[derive(Clone, Debug)]
struct FirstSeen {
    intent: (String, Timestamp),
    at: Duration,
    has_request: bool,
}

#[derive(Clone, Debug)]
struct Deleted {
    id: String,
    /// The resource's token tag, which tells it from a later one with the same ID.
    token: Option<String>,
    at: Duration,
}

impl Memory {
    /// For an object that this process has just come to know.
    pub fn new(status: &Status, uptime: Duration) -> Self {
        Self { blank_since: (!status.is_pinned()).then_some(uptime), ..Self::default() }
    }

    pub fn note_status(&mut self, status: &Status) {
        self.blank_since.take_if(|_| status.is_pinned());
    }

    /// For how long it is known that no create has been sent for the object.
    pub fn blank_for(&self, uptime: Duration) -> Duration {
        self.blank_since.map_or(Duration::ZERO, |since| uptime.saturating_sub(since))
    }

    /// Starts the clock on a pending operation that is new to this process, and forgets what is
    /// older than the window.
    pub fn advance(&mut self, status: &Status, uptime: Duration, window: Duration) {
        self.note_status(status);
        let pending = status.pending_operation.as_ref();
        let intent = pending.map(|pending| (pending.token.clone(), pending.started_at));
        if self.pending.as_ref().map(|seen| &seen.intent) != intent.as_ref() {
            self.pending = intent.map(|intent| FirstSeen { intent, at: uptime, has_request: false });
            self.busy_at = Some(uptime);
        }
        self.busy_at.get_or_insert(uptime);
        // Another process has learnt the request's token, so what this one heard of its own call is out of date.
        if let (Some(seen), Some(pending)) =
            (&mut self.pending, pending.filter(|it| it.request_token.is_some()))
            && !std::mem::replace(&mut seen.has_request, true)
        {
            self.answer.take_if(|answer| answer.token == pending.token && !answer.outcome.is_running());
        }
        if pending.is_some_and(|pending| pending.r#type == Operation::Update && !self.is_answered(pending)) {
            self.unanswered_update_at = Some(uptime);
        }
        self.unanswered_update_at.take_if(|at| uptime.saturating_sub(*at) >= window);
        self.deleted.retain(|deleted| uptime.saturating_sub(deleted.at) < window);
        self.lag.expire(uptime, window);
        self.corrections.expire(uptime);
    }

    pub fn note_generation(&mut self, generation: i64, uptime: Duration) {
        if self.generation.is_none_or(|(known, _)| known != generation) {
            self.generation = Some((generation, uptime));
            self.early_since = None;
            self.failing = Failing::default();
            self.refusals = Refusals::default();
        }
    }

    /// Keeps the answer. Failures that have been too early for a whole window become rejections.
    pub fn note_answer(&mut self, mut answer: Answer, uptime: Duration, window: Duration) {
        self.busy_at = Some(uptime);
        let since = self.early_since.take().unwrap_or(uptime);
        for outcome in answer.batches.iter_mut().map(|batch| &mut batch.outcome).chain([&mut answer.outcome])
        {
            match outcome {
                Outcome::Done { id: Some(created) } => self.lag.forget(created),
                Outcome::Failed { failure, .. } if failure.class == FailureClass::Early => {
                    self.early_since = Some(since);
                    if uptime.saturating_sub(since) >= window {
                        failure.class = FailureClass::Rejected;
                    }
                }
                _ => {}
            }
        }
        answer.batches.iter().for_each(|batch| self.refusals.note(batch));
        self.answer = Some(Box::new(answer));
    }

    pub fn note_written(&mut self, id: &str, changes: &[Change], uptime: Duration) {
        for change in changes {
            self.lag.note_written(id, change, uptime);
            if change.cause == Cause::Drift && !change.is_insisted_on() {
                self.corrections.note(&change.path, uptime);
            }
        }
    }

    pub fn note_deleted(&mut self, id: &str, token: Option<&str>, uptime: Duration) {
        self.deleted.push(Deleted { id: id.to_owned(), token: token.map(str::to_owned), at: uptime });
    }

    /// Notes whether a read by this ID has found anything. Only `held` IDs are remembered.
    pub fn note_presence(&mut self, id: &str, is_there: bool, held: &Status, uptime: Duration) {
        self.missing.retain(|(other, _)| !(is_there && other == id) && held.ids().any(|it| it == other));
        if !is_there && self.missing.iter().all(|(other, _)| other != id) {
            self.missing.push((id.to_owned(), uptime));
        }
    }

    pub fn missing_for(&self, id: &str, uptime: Duration) -> Duration {
        let since = self.missing.iter().find(|(other, _)| other == id);
        since.map_or(Duration::ZERO, |(_, since)| uptime.saturating_sub(*since))
    }

    /// Whether this very request was the last to be sent, and failed.
    pub fn has_just_failed(&self, request_hash: &str) -> bool {
        self.answer
            .as_ref()
            .is_some_and(|it| it.request_hash == request_hash && it.outcome.failure().is_some())
    }

    pub fn answer_to(&self, token: &str) -> Option<&Answer> {
        self.answer.as_deref().filter(|answer| answer.token == token)
    }

    pub fn outcome_of(&self, token: &str) -> Option<&Outcome> {
        self.answer_to(token).map(|answer| &answer.outcome)
    }

    /// Whether the latest write was refused because something is in use, or busy.
    pub fn was_busy(&self) -> bool {
        let failure = self.answer.as_ref().and_then(|answer| answer.outcome.failure());
        failure.is_some_and(|failure| failure.class == FailureClass::Busy)
    }

    /// How long this process has known the present generation of the spec.
    pub fn generation_age(&self, uptime: Duration) -> Duration {
        self.generation.map_or(Duration::ZERO, |(_, at)| uptime.saturating_sub(at))
    }

    /// Whether AWS is at work on the pending operation, as far as this process knows.
    pub fn is_running(&self, pending: &PendingOperation) -> bool {
        self.outcome_of(&pending.token).map_or(pending.request_token.is_some(), Outcome::is_running)
    }

    fn is_answered(&self, pending: &PendingOperation) -> bool {
        self.is_running(pending)
            || !matches!(
                self.outcome_of(&pending.token),
                None | Some(Outcome::Failed { effect: Effect::Unknown, .. })
            )
    }

    pub fn update_may_yet_land(&self) -> bool {
        self.unanswered_update_at.is_some()
    }

    /// How long this process has known of the pending operation.
    pub fn pending_for(&self, uptime: Duration) -> Duration {
        self.pending.as_ref().map_or(Duration::ZERO, |seen| uptime.saturating_sub(seen.at))
    }

    /// For how long no write can have been sent, as far as this process can tell.
    pub fn calm_for(&self, uptime: Duration) -> Duration {
        self.busy_at.map_or(Duration::ZERO, |at| uptime.saturating_sub(at))
    }

    pub fn has_deleted(&self, found: &ResourceMeta) -> bool {
        self.deleted.iter().any(|deleted| deleted.id == found.id && deleted.token.as_deref() == found.token())
    }
}
