//! The writes to AWS that the planner orders.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::{Instant, sleep_until};

use super::{Pass, Reconciler};
use crate::{
    engine::ports::CallContext,
    kinds::{Create, Update},
    plan::{
        Answer, Batch, Change, Failure, FailureClass, Outcome, Scope, Write,
        diff::fields::{TAGS, top_level},
    },
};

const LONGEST_DEADLINE: Duration = Duration::from_secs(60);

impl Reconciler<'_> {
    /// Sends the write once, and remembers the answer for the planner.
    pub async fn send(
        &mut self,
        pass: &Pass,
        scope: &Scope,
        write: Write,
        intent_at: Instant,
    ) -> Option<Failure> {
        let token = self.object.status.pending_operation.as_ref()?.token.clone();
        // Whoever finds the intent waits a window for it to land, so it must not be sent much later.
        let allowed = (self.engine.config.options.window / 2).min(LONGEST_DEADLINE);
        let deadline = intent_at + allowed;
        // Cut off in the queue for a rate limit, a call would count as one that may have landed.
        let at = CallContext { send_by: Some(intent_at + allowed / 2), ..self.call_context(scope) };
        let cloud = &self.engine.ports.cloud;
        let mut batches = Vec::new();
        let outcome = match write {
            Write::Create { spec, name, tags } => {
                let create = Create { spec: &spec, name: &name, token: &token, tags: &tags };
                Outcome::of_call(before(deadline, cloud.create(at, create)).await.map(Some))
            }
            Write::Update { proof, changes } => {
                batches = self.update(pass, at, proof.id(), changes, deadline).await;
                let failed = batches.iter().find(|batch| batch.outcome.failure().is_some());
                failed.map_or(Outcome::DONE, |batch| batch.outcome.clone())
            }
            Write::Delete { proof } => {
                let deleted =
                    before(deadline, cloud.delete(at, proof.id(), &self.object.spec.unpack())).await;
                if deleted.is_ok() {
                    self.memory.note_deleted(proof.id(), proof.token(), self.engine.now().uptime);
                }
                Outcome::of_call(deleted.map(|()| None))
            }
        };
        let answer = Answer { token: token.clone(), outcome, batches };
        self.memory.note_answer(answer, self.engine.now().uptime, self.engine.config.options.window);
        let failure = self.memory.outcome_of(&token).and_then(Outcome::failure).cloned();
        if let Some(failure) = &failure {
            tracing::warn!(%failure, "a write to AWS failed");
        }
        // By the next turn, another controller may have cleared the intent from status.
        let (pending, window) =
            (self.object.status.pending_operation.as_ref(), self.engine.config.options.window);
        self.memory.advance(pending, self.engine.now().uptime, window);
        failure
    }

    /// Returns the batches that failed. One failing, say by an organisation's policy, stops no other.
    async fn update(
        &mut self,
        pass: &Pass,
        at: CallContext<'_>,
        id: &str,
        changes: Vec<Change>,
        deadline: Instant,
    ) -> Vec<Batch> {
        let mut batches: BTreeMap<(bool, String), Vec<Change>> = BTreeMap::new();
        for change in changes {
            batches.entry(self.batch_of(&change)).or_default().push(change);
        }
        let mut failed = Vec::new();
        for (batch, changes) in batches {
            let carried = self.memory.lag.changes(id).filter(|unseen| {
                self.model.is_carried_along(&unseen.path)
                    && self.batch_of(unseen) == batch
                    && changes.iter().all(|change| change.path != unseen.path)
            });
            let sent: Vec<Change> = changes.iter().cloned().chain(carried).collect();
            let token = self.engine.ports.host.token();
            let write = async {
                let present = pass.listed(id)?;
                // An object with a broken spec can still be released, and put back together.
                let desired = pass.desired().map_or(&present.spec, |desired| &desired.spec);
                self.engine
                    .ports
                    .cloud
                    .update(at, Update { wanted: desired, present, changes: &sent, token: &token })
                    .await
            };
            let result = before(deadline, write).await;
            if result.is_ok() {
                self.memory.note_written(id, &changes, self.engine.now().uptime);
            }
            failed.push(Batch { changes, outcome: Outcome::of_call(result.map(|()| None)) });
        }
        failed
    }

    /// Tags sort first: they hold the proof of ownership.
    fn batch_of(&self, change: &Change) -> (bool, String) {
        let is_setting = top_level(&change.path) != TAGS;
        (is_setting, if is_setting { self.model.batch(&change.path) } else { TAGS }.to_owned())
    }
}

async fn before<T>(deadline: Instant, call: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    if Instant::now() >= deadline {
        return Err(Failure::new(FailureClass::Busy, "the deadline passed before the call could be sent"));
    }
    tokio::select! {
        // The deadline is looked at first, so that a process that was frozen sends nothing more.
        biased;
        () = sleep_until(deadline) => Err(Failure::new(FailureClass::Unknown, "AWS did not answer in time")),
        result = call => result,
    }
}
