//! The reconcile loop: resolve, observe, plan, record, act. It makes no choice of its own.

pub mod execute;
pub mod observe;
pub mod resolve;

use std::{collections::BTreeMap, sync::Arc};

use tokio::time::Instant;

use self::resolve::{Resolved, resolve};
use super::{
    Engine,
    ports::{ClusterError, Errand},
    refresh::sweep::Hint,
};
use crate::{
    api::Object,
    kinds::{Listed, Model},
    plan::{self, Facts, Failure, Memory, Now, Plan, Seen, Step, Wake},
};

/// An object that keeps having more to do gives up its place in the lane after this many turns.
const MAX_TURNS: usize = 12;

pub struct Reconciler<'a> {
    pub engine: &'a Engine,
    pub model: &'static dyn Model,
    pub object: Arc<Object>,
    pub memory: &'a mut Memory,
    /// Whether a sweep saw other resources with the owner tag than status knows of.
    pub others_expected: bool,
    pub errand: Errand,
}

/// The facts gathered for one decision. Any write outdates them.
pub struct Turn {
    pub resolved: Resolved,
    pub now: Now,
    pub seen: Seen,
    /// Resources as the kind read them, by ID.
    pub listed: BTreeMap<String, Listed>,
}

impl<'a> Reconciler<'a> {
    pub fn new(
        engine: &'a Engine,
        model: &'static dyn Model,
        object: Arc<Object>,
        memory: &'a mut Memory,
    ) -> Self {
        Self { engine, model, object, memory, others_expected: false, errand: Errand::Urgent }
    }

    pub fn into_object(self) -> Arc<Object> {
        self.object
    }

    pub async fn reconcile(&mut self) -> Wake {
        let mut failure = None;
        for _ in 0..MAX_TURNS {
            match self.take_turn(&mut failure).await {
                Ok(None) => {}
                Ok(Some(wake)) => return wake,
                Err(ClusterError::Stale) if self.read_object_again().await => {}
                Err(error) => {
                    tracing::warn!(%error, "cannot write to Kubernetes");
                    return Wake::Retry;
                }
            }
        }
        Wake::Retry
    }

    /// Returns when to wake, or `None` if there is more to do now.
    async fn take_turn(&mut self, failure: &mut Option<Failure>) -> Result<Option<Wake>, ClusterError> {
        let generation = self.object.generation;
        // This turn sees the neighbours as they are now. After a failure, their news is a reason to retry.
        if failure.is_none() {
            self.engine.store.lock().forget_neighbours(&self.object);
        }
        let Some(mut turn) = self.begin_turn().await else { return Ok(Some(Wake::Idle)) };
        // A failure says nothing about a spec that has been edited since.
        failure.take_if(|_| self.object.generation != generation);
        turn.seen.failure = failure.clone();
        let plan = self.observe_and_plan(&mut turn).await;
        if self.engine.stopping.is_cancelled() && matches!(plan.step, Step::Send(..)) {
            return Ok(Some(Wake::Idle));
        }
        let intent_written_after = Instant::now();
        self.record(&plan).await?;
        match plan.step {
            Step::Wait(wake) => return Ok(Some(wake)),
            Step::Send(scope, write) => {
                *failure = self.send(&turn, &scope, write, intent_written_after).await
            }
            Step::WriteOutputs { name, version, data } => {
                *failure =
                    self.engine.ports.cluster.write_outputs(&self.object, &name, version, data).await.err();
            }
            Step::AddFinalizer => self.set_finalizer(true).await?,
            Step::RemoveFinalizer => {
                self.set_finalizer(false).await?;
                return Ok(Some(Wake::Idle));
            }
            Step::Save | Step::Look(_) => {}
        }
        Ok(None)
    }

    /// Plans from what a sweep saw. Returns whether all is as it should be; anything else calls
    /// for a reconcile, which reads again before it writes.
    pub async fn glance(&mut self, hint: Hint) -> bool {
        self.errand = Errand::Routine;
        let Some(mut turn) = self.begin_turn().await else { return true };
        hint.fill(&mut turn, &self.object.status);
        let plan = self.observe_and_plan(&mut turn).await;
        plan.step == Step::Wait(Wake::Idle) && plan.status == self.object.status
    }

    /// `None` once the object is gone, or has become another controller's.
    async fn begin_turn(&mut self) -> Option<Turn> {
        let resolved = resolve(self.engine, self.model, &mut self.object).await?;
        let now = self.engine.now();
        let window = self.engine.config.settings.window;
        self.memory.advance(self.object.status.pending_operation.as_ref(), now.uptime, window);
        self.memory.note_generation(self.object.generation, now.uptime);
        Some(Turn { resolved, now, seen: Seen::default(), listed: BTreeMap::new() })
    }

    async fn observe_and_plan(&mut self, turn: &mut Turn) -> Plan {
        let fresh_token = self.engine.ports.host.token();
        loop {
            let plan = plan::plan(&Facts {
                settings: &self.engine.config.settings,
                kind: self.model.info(),
                object: &self.object,
                common: turn.resolved.common.as_ref(),
                wanted: turn.resolved.wanted.as_ref(),
                access: turn.resolved.access.as_ref(),
                missing_secrets: &turn.resolved.missing_secrets,
                cycle: &turn.resolved.cycle,
                references: &turn.resolved.references,
                dependants: &turn.resolved.dependants,
                others_expected: self.others_expected,
                seen: &turn.seen,
                memory: self.memory,
                now: turn.now,
                fresh_token: &fresh_token,
            });
            let Step::Look(lookup) = plan.step else {
                if turn.seen.failure.is_none() && !turn.seen.reads.is_empty() {
                    self.engine
                        .store
                        .lock()
                        .mailbox(&self.object.key)
                        .inspect(|mailbox| mailbox.note_observed());
                }
                return plan;
            };
            if let Err(failure) = self.look(turn, lookup).await {
                tracing::warn!(%failure, "a read failed");
                (turn.seen.failure, turn.seen.read_failed) = (Some(failure), true);
            }
        }
    }

    /// No write, no call: an error here ends the turn.
    async fn record(&mut self, plan: &Plan) -> Result<(), ClusterError> {
        let cluster = &self.engine.ports.cluster;
        if plan.status != self.object.status || matches!(plan.step, Step::Send(..)) {
            let written = cluster.write_status(&self.object, &plan.status).await?;
            self.engine.store.lock().update(written.clone());
            self.object = Arc::new(written);
        }
        self.engine.ports.metrics.note_plan(self.object.key.kind, plan);
        for event in &plan.events {
            tracing::info!(reason = event.reason, "{}", event.note);
            cluster.publish(&self.object.key, Some(&self.object.uid), event).await;
        }
        Ok(())
    }

    async fn set_finalizer(&mut self, present: bool) -> Result<(), ClusterError> {
        self.object = Arc::new(self.engine.set_finalizer(&self.object, present).await?);
        Ok(())
    }

    /// Does not wait for the watch, which may be what is stale. Returns whether it could.
    async fn read_object_again(&mut self) -> bool {
        let Object { key, uid, .. } = &*self.object;
        let Ok(latest) = self.engine.ports.cluster.get(key).await else { return false };
        match latest.filter(|latest| latest.uid == *uid) {
            Some(latest) => self.engine.store.lock().update(latest),
            None => self.engine.store.lock().remove(key, uid),
        }
        true
    }
}
