//! The reconcile loop: resolve, observe, plan, record, act. It makes no choice of its own.

pub mod check;
pub mod execute;
pub mod observe;
mod parts;
pub mod resolve;

use std::{collections::BTreeMap, sync::Arc};

use tokio::time::Instant;

use self::resolve::{ResolvedSpec, resolve};
use super::{
    context::Engine,
    ports::{ClusterError, Priority},
};
use crate::{
    api::{Object, is_newer},
    kinds::{Model, Observed},
    plan::{self, Failure, FailureClass, Input, Lookup, Memory, Now, Observations, Plan, Requeue, Step},
};

/// An object that keeps having more to do gives up its permit after this many passes.
const MAX_PASSES: usize = 12;

/// A pass that asks for more reads than this is going round in circles.
const MAX_READS: usize = 64;

pub struct Reconciler<'a> {
    pub engine: &'a Engine,
    pub model: &'a dyn Model,
    pub object: Arc<Object>,
    pub memory: &'a mut Memory,
    /// Whether a sweep saw other resources with the owner tag than status knows of.
    pub others_expected: bool,
    pub priority: Priority,
}

/// What is gathered for one decision. Any write outdates them.
pub struct Pass {
    pub resolved: ResolvedSpec,
    pub now: Now,
    pub observations: Observations,
    /// Resources as the kind read them, by ID.
    pub listed: BTreeMap<String, Observed>,
    /// Whether anything has been looked up but the account and a resource's settings.
    pub has_looked_further: bool,
}

impl<'a> Reconciler<'a> {
    pub fn new(
        engine: &'a Engine,
        model: &'a dyn Model,
        object: Arc<Object>,
        memory: &'a mut Memory,
    ) -> Self {
        Self { engine, model, object, memory, others_expected: false, priority: Priority::Urgent }
    }

    pub fn into_object(self) -> Arc<Object> {
        self.object
    }

    pub async fn reconcile(&mut self) -> Requeue {
        let mut failure = None;
        for _ in 0..MAX_PASSES {
            match self.run_pass(&mut failure).await {
                Ok(None) => {}
                Ok(Some(requeue)) => {
                    if requeue == Requeue::Idle {
                        self.memory.failing.forget_writes();
                    }
                    self.engine.ports.health.note_write(&self.object.key, None);
                    return requeue;
                }
                Err(ClusterError::Stale) if self.read_object_again().await => {}
                Err(error) => {
                    tracing::warn!(%error, "cannot write to Kubernetes");
                    self.engine.ports.health.note_write(&self.object.key, Some(error.to_string()));
                    return Requeue::Retry;
                }
            }
        }
        Requeue::Retry
    }

    /// Returns when to wake, or `None` if there is more to do now.
    async fn run_pass(&mut self, failure: &mut Option<Failure>) -> Result<Option<Requeue>, ClusterError> {
        let generation = self.object.generation;
        // This pass sees the neighbours as they are now. After a failure, their news is a reason to retry.
        if failure.is_none() {
            self.engine.store.lock().forget_neighbours(&self.object);
        }
        let Some(mut pass) = self.begin_pass().await? else { return Ok(Some(Requeue::Idle)) };
        // A failure says nothing about a spec that has been edited since.
        failure.take_if(|_| self.object.generation != generation);
        pass.observations.failure = failure.clone();
        let plan = self.observe_and_plan(&mut pass).await;
        if self.engine.stopping.is_cancelled() && matches!(plan.step, Step::Send(..)) {
            return Ok(Some(Requeue::Idle));
        }
        let intent_written_after = Instant::now();
        self.record(&plan).await?;
        match plan.step {
            Step::Wait(requeue) => return Ok(Some(requeue)),
            Step::Send(scope, write) => {
                *failure = self.send(&pass, &scope, write, intent_written_after).await;
            }
            Step::WriteOutputs { to, version, data } => {
                *failure =
                    self.engine.ports.cluster.write_outputs(&self.object, &to, version, data).await.err();
                self.memory.failing.note_write(failure.as_ref(), self.engine.now().uptime);
            }
            Step::AddFinalizer => self.set_finalizer(true).await?,
            step @ (Step::RemoveFinalizer | Step::RemoveFinalizerUntagged) => {
                if step == Step::RemoveFinalizerUntagged {
                    self.engine.ports.cluster.note_retained(&self.object.uid).await?;
                }
                self.set_finalizer(false).await?;
                return Ok(Some(Requeue::Idle));
            }
            Step::Save | Step::Read(_) => {}
        }
        Ok(None)
    }

    /// `None` once the object is gone, or has become another controller's.
    async fn begin_pass(&mut self) -> Result<Option<Pass>, ClusterError> {
        let Some(resolved) = resolve(self.engine, self.model, &mut self.object).await? else {
            return Ok(None);
        };
        let now = self.engine.now();
        let window = self.engine.config.options.window;
        self.memory.advance(&self.object.status, now.uptime, window);
        self.memory.note_generation(self.object.generation, now.uptime);
        Ok(Some(Pass {
            resolved,
            now,
            observations: Observations::default(),
            listed: BTreeMap::new(),
            has_looked_further: false,
        }))
    }

    async fn observe_and_plan(&mut self, pass: &mut Pass) -> Plan {
        let fresh_token = self.engine.ports.host.token();
        let mut reads = 0;
        loop {
            let plan = self.plan(pass, &fresh_token);
            let Step::Read(lookup) = plan.step else {
                if !pass.observations.read_failed {
                    self.memory.failing.note_reads(false, pass.now.uptime);
                }
                if pass.observations.failure.is_none() && !pass.observations.reads.is_empty() {
                    self.engine
                        .store
                        .lock()
                        .mailbox(&self.object.key)
                        .inspect(|mailbox| mailbox.note_observed());
                }
                return plan;
            };
            reads += 1;
            pass.has_looked_further |= !matches!(lookup, Lookup::Account(_) | Lookup::Attributes(..));
            let read = if reads > MAX_READS {
                Err(Failure::new(FailureClass::Unknown, "AWS's answers do not fit the questions"))
            } else {
                self.read(pass, lookup).await
            };
            if let Err(failure) = read {
                self.memory.failing.note_reads(true, pass.now.uptime);
                tracing::warn!(%failure, "a read failed");
                (pass.observations.failure, pass.observations.read_failed) = (Some(failure), true);
            }
        }
    }

    fn plan(&self, pass: &Pass, fresh_token: &str) -> Plan {
        plan::plan(&Input {
            options: &self.engine.config.options,
            capabilities: self.model.capabilities(),
            identifier_shape: self.model.identifier_shape(),
            unsynced: &pass.resolved.unsynced,
            object: &self.object,
            common: pass.resolved.common.as_ref(),
            desired: pass.resolved.desired.as_ref(),
            access: pass.resolved.access.as_ref(),
            missing_secrets: &pass.resolved.missing_secrets,
            cycle: &pass.resolved.cycle,
            references: &pass.resolved.references,
            dependants: &pass.resolved.dependants,
            moves: &pass.resolved.moves,
            others_expected: self.others_expected,
            observations: &pass.observations,
            memory: self.memory,
            now: pass.now,
            fresh_token,
        })
    }

    /// No write, no call: an error here ends the pass.
    async fn record(&mut self, plan: &Plan) -> Result<(), ClusterError> {
        let cluster = &self.engine.ports.cluster;
        if plan.status != self.object.status || matches!(plan.step, Step::Send(..)) {
            let written = match self.object.unreadable_status {
                // The rest of such a status may hold a token, so it stays as it is.
                Some(_) => cluster.write_conditions(&self.object, &plan.status).await?,
                None => cluster.write_status(&self.object, &plan.status).await?,
            };
            self.memory.note_status(&written.status);
            self.engine.store.lock().update(written.clone());
            self.object = Arc::new(written);
        }
        self.engine.ports.metrics.note_plan(&self.object.key.kind, plan);
        for event in &plan.events {
            tracing::info!(reason = event.reason.name(), "{}", event.note);
            cluster.publish(&self.object.key, Some(&self.object.uid), event).await;
        }
        Ok(())
    }

    async fn set_finalizer(&mut self, present: bool) -> Result<(), ClusterError> {
        self.object =
            Arc::new(self.engine.set_finalizer(&self.object, present).await?.without_foreign_status());
        Ok(())
    }

    /// Does not wait for the watch, which may be what is stale. Returns whether it could.
    async fn read_object_again(&mut self) -> bool {
        let Object { key, uid, resource_version, .. } = &*self.object;
        let Ok(latest) = self.engine.ports.cluster.get(key).await else { return false };
        match latest.filter(|latest| latest.uid == *uid) {
            Some(latest) if is_newer(resource_version, &latest.resource_version) => {
                self.engine.note_restore();
                return false;
            }
            Some(latest) => self.engine.store.lock().update(latest),
            None => self.engine.store.lock().remove(key, uid),
        }
        true
    }
}
