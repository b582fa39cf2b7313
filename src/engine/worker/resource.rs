//! One task per object: it sleeps until there is a reason to look, then reconciles.

use std::sync::Arc;

use tokio::time::Instant;
use tracing::{Instrument, Span};

use super::{contention::Contention, debounce::Debounce};
use crate::{
    api::{ConditionType, EventReason, Object, Reason},
    engine::{
        cache::{
            cached::Cached,
            mailbox::{Mail, Mailbox},
            snapshot::Snapshot,
        },
        context::Engine,
        ports::Priority,
        queue::{backoff::Backoff, permits::QueueKey},
        reconcile::{Reconciler, check::Checked},
    },
    kinds::Model,
    plan::{Event, Memory, Requeue},
};

struct Worker<'a> {
    engine: &'a Engine,
    model: Arc<dyn Model>,
    mailbox: &'a Mailbox,
    memory: Memory,
    backoff: Backoff,
    debounce: Debounce,
    contention: Contention,
    /// Whether the next reconcile only has to show that a routine read has failed.
    only_to_report: bool,
    /// Whether the last sweep saw other resources with the owner tag than status knows of.
    others_expected: bool,
    /// The version that the last reconcile ended on.
    handled: Cached,
    due: Option<Instant>,
}

enum Job {
    Reconcile(QueueKey),
    Check(QueueKey, Snapshot),
    Wait(Option<Instant>),
}

pub async fn run(engine: Arc<Engine>, mailbox: Arc<Mailbox>) {
    let Some(handled) = engine.store.lock().cached(&mailbox) else { return };
    let Some(model) = engine.store.lock().kinds().get(&mailbox.key.kind).cloned() else { return };
    let (at_rest, memory) = {
        let object = handled.get();
        (can_await_sweep(&engine, &object), Memory::new(&object.status, engine.now().uptime))
    };
    if at_rest {
        mailbox.forget_neighbours();
    }
    let mut worker = Worker {
        engine: &engine,
        model,
        mailbox: &mailbox,
        memory,
        backoff: Backoff::default(),
        debounce: Debounce::default(),
        contention: Contention::default(),
        only_to_report: false,
        others_expected: false,
        handled,
        due: (!at_rest).then(Instant::now),
    };
    while worker.work().await.is_some() {}
    engine.ports.health.note_write(&mailbox.key, None);
}

/// After a restart, what was at rest is left to the first sweep instead of being read one by one.
fn can_await_sweep(engine: &Engine, object: &Object) -> bool {
    object.is_ready()
        && engine.config.shard.holds(object)
        && object.has_finalizer()
        && !object.deleting
        && object.open_refresh().is_none()
        && object.status.follows.is_none()
        && object.hold.as_deref() == object.status.requested_hold.as_ref().map(|hold| hold.value.as_str())
        && object.status.pending_operation.is_none()
        // No sweep would come for an object that may not use its Account.
        && matches!(engine.store.lock().access(&engine.config.options, object), Some(Ok(_)))
}

/// Thousands of workers wait at once, so none holds an unpacked object while it does.
impl Worker<'_> {
    /// Does whatever is due next. `None` once the object is gone or the controller is stopping.
    async fn work(&mut self) -> Option<()> {
        let (engine, mailbox) = (self.engine, self.mailbox);
        let cached = engine.store.lock().cached(mailbox)?;
        // A newer CRD may have replaced the kind.
        self.model = engine.store.lock().kinds().get(&mailbox.key.kind).cloned()?;
        match self.next_job(&cached, mailbox.take()) {
            Job::Reconcile(queue) => Box::pin(self.reconcile(cached, queue)).await,
            Job::Check(queue, snapshot) => {
                engine.stopping.run_until_cancelled(Box::pin(self.check(cached, queue, snapshot))).await
            }
            Job::Wait(due) => engine.stopping.run_until_cancelled(mailbox.wait(due)).await,
        }
    }

    fn next_job(&mut self, cached: &Cached, mail: Mail) -> Job {
        let is_handled = cached.is_same(&self.handled);
        if is_handled && mail.is_empty() && self.due.is_none() {
            return Job::Wait(None);
        }
        let object = &*cached.get();
        if !self.engine.config.shard.holds(object) {
            // Should it come to this controller later, it starts as it would after a restart.
            (self.memory, self.due) = (Memory::default(), Some(Instant::now()));
            return Job::Wait(None);
        }
        if !is_handled {
            self.take_in_version(object, &mail);
        }
        self.take_in_mail(object, &mail);
        if self.due.is_some_and(|due| due <= Instant::now()) {
            Job::Reconcile(self.engine.queue_of(object, priority_of(object, self.debounce.is_triggered())))
        } else if let Some(snapshot) = mail.snapshot.filter(|snapshot| !snapshot.is_outdated(&object.status))
        {
            Job::Check(self.engine.queue_of(object, Priority::Routine), snapshot)
        } else {
            Job::Wait(self.due)
        }
    }

    fn take_in_version(&mut self, object: &Object, mail: &Mail) {
        let handled = self.handled.get();
        self.memory.note_status(&object.status);
        if was_edited(&handled, object) {
            self.wake_for_news();
        } else if object.status != handled.status && !self.backoff.is_failing() && !mail.neighbour_changed {
            // Another writer has changed the status. While we back off, that is no news.
            let delay = self.contention.note_foreign_write(self.engine.config.refresh_interval);
            self.wake_by(Instant::now() + delay);
        }
    }

    fn take_in_mail(&mut self, object: &Object, mail: &Mail) {
        if mail.neighbour_changed {
            self.wake_for_news();
        }
        if let Some(snapshot) = &mail.snapshot {
            self.others_expected = snapshot.shows_others(&object.status);
        }
        if let Some(notification) = &mail.notification
            && let Some(due) = self.debounce.trigger(&notification.event)
        {
            self.memory.actor = notification.actor.clone().or(self.memory.actor.take());
            self.wake_by(due);
        }
    }

    /// A routine refresh can wait long for its budget, so any news cuts it short.
    async fn check(&mut self, cached: Cached, queue: QueueKey, snapshot: Snapshot) {
        let (engine, mailbox, handled, digest) =
            (self.engine, self.mailbox, &self.handled, snapshot.digest());
        mailbox.note_in_order(None);
        let check = async {
            let _permit = engine.permit(queue).await;
            let mut reconciler = Reconciler::new(engine, &*self.model, cached.get(), &mut self.memory);
            reconciler.others_expected = self.others_expected;
            // The large future too is made only after the wait.
            Box::pin(reconciler.check(snapshot).instrument(span(mailbox))).await
        };
        let is_news = |latest: &Cached, mail: &Mail| {
            let is_edited = !latest.is_same(handled) && was_edited(&handled.get(), &latest.get());
            is_edited || mail.neighbour_changed || mail.notification.is_some()
        };
        let checked = tokio::select! {
            biased;
            checked = check => checked,
            () = until(engine, self.mailbox, is_news) => Checked::InOrder,
        };
        if checked == Checked::Settled && self.due.is_none() {
            mailbox.note_in_order(Some(digest));
        }
        // A failed read is retried by the next sweep, so that an outage does not add to the load on AWS.
        let needs_work = match checked {
            Checked::Settled | Checked::InOrder => false,
            Checked::NothingNew => self.due.is_none(),
            Checked::Unread { is_shown } => !is_shown,
            Checked::NeedsWork => true,
        };
        if needs_work {
            self.only_to_report = self.due.is_none() && matches!(checked, Checked::Unread { .. });
            self.wake_by(Instant::now());
        }
    }

    async fn reconcile(&mut self, cached: Cached, queue: QueueKey) -> Option<()> {
        let (engine, priority) = (self.engine, queue.priority);
        let is_promoted = |latest: &Cached, mail: &Mail| {
            priority != Priority::Urgent
                && priority_of(&latest.get(), mail.notification.is_some()) == Priority::Urgent
        };
        let _permit = tokio::select! {
            biased;
            () = engine.stopping.cancelled() => return None,
            permit = engine.permit(queue) => permit,
            () = until(engine, self.mailbox, is_promoted) => return Some(()),
        };
        let object = cached.get();
        let mut reconciler = Reconciler::new(engine, &*self.model, Arc::clone(&object), &mut self.memory);
        (reconciler.priority, reconciler.others_expected) =
            (priority, std::mem::take(&mut self.others_expected));
        let mut requeue = Box::pin(reconciler.reconcile().instrument(span(self.mailbox))).await;
        let handled = reconciler.into_object();
        let refresh_failed =
            handled.status.condition(ConditionType::Drifted).is_some_and(|it| it.is(Reason::RefreshFailed));
        if std::mem::take(&mut self.only_to_report) && refresh_failed && handled.is_ready() {
            requeue = Requeue::Idle;
        }
        if self.contention.note_reconciled(handled.resource_version != object.resource_version) {
            Box::pin(report_contention(engine, &handled).instrument(span(self.mailbox))).await;
        }
        let second_look = self.debounce.note_look(handled.status.last_drift != object.status.last_drift);
        self.schedule(requeue, handled);
        match second_look {
            Some(due) => self.wake_by(due),
            None => self.memory.actor = None,
        }
        Some(())
    }

    fn schedule(&mut self, requeue: Requeue, handled: Arc<Object>) {
        let before = self.handled.get();
        if handled.generation != before.generation {
            (self.backoff, self.contention) = Default::default();
        }
        let request = |object: &Object| object.status.pending_operation.as_ref()?.request_token.clone();
        if request(&handled).is_some_and(|new| Some(new) != request(&before)) {
            self.backoff.restart_polls();
        }
        // The cache's copy of a version stands in for ours, so that no object is held twice.
        let same = self.engine.store.lock().copy_of(&handled);
        self.handled = same.unwrap_or(Cached::Whole(handled));
        let delay =
            self.backoff.next(requeue, self.engine.config.refresh_interval, self.engine.ports.host.jitter());
        self.due = delay.map(|delay| Instant::now() + delay);
    }

    fn wake_for_news(&mut self) {
        self.only_to_report = false;
        self.wake_by(Instant::now());
    }

    fn wake_by(&mut self, latest: Instant) {
        self.mailbox.note_in_order(None);
        self.due = Some(self.due.map_or(latest, |due| due.min(latest)));
    }
}

fn span(mailbox: &Mailbox) -> Span {
    tracing::info_span!("reconcile", object = %mailbox.key)
}

async fn report_contention(engine: &Engine, object: &Object) {
    let note =
        "something else keeps rewriting this object's status; check that only one controller works on it";
    tracing::warn!(reason = EventReason::AnotherController.name(), "{note}");
    let event = Event::warning(EventReason::AnotherController, note.to_owned());
    engine.ports.cluster.publish(&object.key, Some(&object.uid), &event).await;
}

fn was_edited(known: &Object, object: &Object) -> bool {
    object.generation != known.generation
        || object.deleting != known.deleting
        || object.hold != known.hold
        || (object.refresh_request != known.refresh_request && object.open_refresh().is_some())
        || object.has_finalizer() != known.has_finalizer()
}

fn priority_of(object: &Object, was_named_by_event: bool) -> Priority {
    let status = &object.status;
    if object.open_refresh().is_some() {
        Priority::Urgent
    } else if status.id.is_none() || status.setting_up || object.deleting {
        Priority::Bulk
    } else if was_named_by_event || status.observed_generation != object.generation {
        Priority::Urgent
    } else {
        Priority::Upkeep
    }
}

/// Returns once the object and its unread mail pass the check, or the object is gone.
async fn until(engine: &Engine, mailbox: &Mailbox, check: impl Fn(&Cached, &Mail) -> bool) {
    loop {
        let cached = engine.store.lock().cached(mailbox);
        if cached.is_none_or(|cached| mailbox.peek(|mail| check(&cached, mail))) {
            return;
        }
        mailbox.wait(None).await;
    }
}
