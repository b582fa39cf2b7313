//! One task per object: it sleeps until there is a reason to look, then reconciles.

use std::sync::Arc;

use tokio::time::Instant;
use tracing::Instrument;

use super::{Engine, backoff::Backoff, mailbox::Mailbox, reconcile::Reconciler};
use crate::{
    api::Object,
    kinds::Model,
    plan::{Memory, Wake},
};

struct Worker<'a> {
    engine: &'a Engine,
    model: &'static dyn Model,
    mailbox: &'a Mailbox,
    memory: Memory,
    backoff: Backoff,
    /// The version that the last reconcile ended on.
    handled: Arc<Object>,
    due: Option<Instant>,
}

pub(super) async fn run(engine: Arc<Engine>, mailbox: Arc<Mailbox>) {
    let Some(object) = engine.store.lock().get(&mailbox.key, &mailbox.uid) else { return };
    let Some(model) = engine.store.lock().model(object.key.kind) else { return };
    // After a restart, what was at rest is left to the first sweep instead of being read one by one.
    let at_rest = object.is_ready()
        && object.has_finalizer()
        && !object.deleting
        && object.open_request().is_none()
        && object.status.pending_operation.is_none();
    // No sweep would come for an object that may not use its Account.
    let at_rest =
        at_rest && matches!(engine.store.lock().access(&engine.config.settings, &object.key), Some(Ok(_)));
    if at_rest && let Some(hint) = mailbox.take().hint {
        mailbox.refresh(*hint);
    }
    let mut worker = Worker {
        engine: &engine,
        model,
        mailbox: &mailbox,
        memory: Memory::default(),
        backoff: Backoff::default(),
        handled: object,
        due: (!at_rest).then(Instant::now),
    };
    let span = tracing::info_span!("reconcile", object = %mailbox.key);
    while worker.work().instrument(span.clone()).await.is_some() {}
}

impl Worker<'_> {
    /// Does whatever is due next. `None` once the object is gone or the controller is stopping.
    async fn work(&mut self) -> Option<()> {
        let engine = self.engine;
        let object = engine.store.lock().get(&self.mailbox.key, &self.mailbox.uid)?;
        let mail = self.mailbox.take();
        let is_timed_out = self.due.is_some_and(|due| due <= Instant::now());
        let is_urgent = self.has_changed(&object) || mail.neighbour_changed || is_timed_out;
        if !is_urgent && mail.hint.is_none() {
            return engine.stopping.run_until_cancelled(self.mailbox.wait(self.due)).await;
        }

        let mut reconciler = Reconciler::new(engine, self.model, object, &mut self.memory);
        if let Some(hint) = mail.hint {
            reconciler.expect_others(&hint);
            if !is_urgent {
                let glance = async {
                    let _turn = engine.turn(&self.mailbox.key, true).await;
                    Box::pin(reconciler.glance(*hint)).await
                };
                if engine.stopping.run_until_cancelled(glance).await? {
                    return Some(());
                }
            }
        }
        let _turn = engine.stopping.run_until_cancelled(engine.turn(&self.mailbox.key, false)).await?;
        let wake = Box::pin(reconciler.reconcile()).await;
        let handled = reconciler.into_object();
        self.schedule(wake, handled);
        Some(())
    }

    /// Our own writes are no news. Nor are another writer's while we are backing off, or two
    /// controllers that both fail would wake each other without pause.
    fn has_changed(&self, object: &Object) -> bool {
        let known = &self.handled;
        object.generation != known.generation
            || object.deleting != known.deleting
            || (object.request != known.request && object.open_request().is_some())
            || object.has_finalizer() != known.has_finalizer()
            || (object.status != known.status && !self.backoff.is_failing())
    }

    fn schedule(&mut self, wake: Wake, handled: Arc<Object>) {
        if handled.generation != self.handled.generation {
            self.backoff = Backoff::default();
        }
        self.handled = handled;
        let delay =
            self.backoff.next(wake, self.engine.config.refresh_interval, self.engine.ports.host.jitter());
        self.due = delay.map(|delay| Instant::now() + delay);
    }
}
