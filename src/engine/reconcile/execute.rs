//! The writes to AWS that the planner orders.

use std::time::Duration;

use tokio::time::Instant;

use super::{Pass, Reconciler};
use crate::{
    api::PendingOperation,
    aws::before,
    engine::ports::CallContext,
    kinds::{Create, Update, UpdateInput},
    plan::{Answer, Failure, Outcome, Scope, Write},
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
        let PendingOperation { token, request_hash, .. } = self.object.status.pending_operation.clone()?;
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
                in_time(deadline, cloud.create(at, create)).await
            }
            Write::Update { proof, changes } => {
                let (id, unseen) = (proof.id(), Vec::from_iter(self.memory.lag.changes(proof.id())));
                let present = match pass.listed(id) {
                    Ok(present) => present,
                    Err(failure) => return Some(failure),
                };
                // An object with a broken spec can still be released, and put back together.
                let wanted = pass.desired().map_or(&present.spec, |desired| &desired.spec);
                let update = Update { wanted, present, changes: &changes, token: &token };
                batches = cloud.update(at, UpdateInput { update, unseen: &unseen, deadline }).await;
                for batch in batches.iter().filter(|batch| batch.outcome == Outcome::DONE) {
                    self.memory.note_written(id, &batch.changes, self.engine.now().uptime);
                }
                let failed = batches.iter().find(|batch| batch.outcome.failure().is_some());
                failed.map_or(Outcome::DONE, |batch| batch.outcome.clone())
            }
            Write::Delete { proof } => {
                let outcome =
                    in_time(deadline, cloud.delete(at, proof.id(), &self.object.spec.unpack())).await;
                if outcome == Outcome::DONE {
                    self.memory.note_deleted(proof.id(), proof.token(), self.engine.now().uptime);
                }
                outcome
            }
        };
        let answer = Answer { token: token.clone(), request_hash, outcome, batches };
        self.memory.note_answer(answer, self.engine.now().uptime, self.engine.config.options.window);
        let failure = self.memory.outcome_of(&token).and_then(Outcome::failure).cloned();
        if let Some(failure) = &failure {
            tracing::warn!(%failure, "a write to AWS failed");
        }
        // By the next pass, another controller may have cleared the intent from status.
        let (pending, window) =
            (self.object.status.pending_operation.as_ref(), self.engine.config.options.window);
        self.memory.advance(pending, self.engine.now().uptime, window);
        failure
    }
}

async fn in_time(deadline: Instant, write: impl Future<Output = Outcome>) -> Outcome {
    before(deadline, async { Ok(write.await) }).await.unwrap_or_else(Outcome::of_failed_call)
}
