//! The writes to AWS that the planner orders.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    Pass, Reconciler,
    resolve::{SecretValues, read_secrets},
};
use crate::{
    api::{Operation, PendingOperation},
    aws::before,
    engine::ports::CallContext,
    kinds::{Create, Resolved, Update, UpdateInput},
    plan::{Answer, Batch, Cause, Change, Failure, FailureClass, Outcome, Scope, StoredRequest, Write},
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
        let mut secrets = pass.resolved.secrets.clone();
        let (outcome, batches, proof) = match write {
            Write::Create { spec, name, tags } => {
                let create = async {
                    match self.with_secrets(spec, &mut secrets).await {
                        Ok(spec) => {
                            cloud
                                .create(at, Create { spec: &spec, name: &name, token: &token, tags: &tags })
                                .await
                        }
                        Err(failure) => Outcome::of_failed_call(failure),
                    }
                };
                (in_time(deadline, create).await, Vec::new(), None)
            }
            Write::Update { proof, changes } => {
                let (id, unseen) = (proof.id(), Vec::from_iter(self.memory.lag.changes(proof.id())));
                let present = match pass.listed(id) {
                    Ok(present) => present,
                    Err(failure) => return Some(failure),
                };
                changes.iter().for_each(log_overwritten);
                // An object with a broken spec can still be released, and put back together.
                let wanted = pass.desired().map_or(&present.spec, |desired| &desired.spec);
                let update = Update { wanted, present, changes: &changes, token: &token };
                let batches = cloud.update(at, UpdateInput { update, unseen: &unseen, deadline }).await;
                let open = batches.iter().find(|batch| batch.outcome != Outcome::DONE);
                (open.map_or(Outcome::DONE, |batch| batch.outcome.clone()), batches, Some(proof))
            }
            Write::Delete { proof } => {
                let spec = self.object.spec.unpack();
                (
                    in_time(deadline, cloud.delete(at, proof.id(), &token, &spec)).await,
                    Vec::new(),
                    Some(proof),
                )
            }
        };
        self.remember(Answer { token, request_hash, outcome, batches, proof }, &secrets)
    }

    /// Asks about the write that AWS is at work on. Returns the write's failure; an error is the question's.
    pub async fn poll(
        &mut self,
        pass: &Pass,
        scope: &Scope,
        request: &str,
    ) -> Result<Option<Failure>, Failure> {
        let status = &self.object.status;
        let Some(PendingOperation { token, request_hash, .. }) = status.pending_operation.clone() else {
            return Ok(None);
        };
        let outcome = self.engine.ports.cloud.poll(self.call_context(scope), request).await?;
        let (changes, proof) = match self.memory.answer_to(&token) {
            Some(sent) => {
                (sent.batches.iter().flat_map(|it| it.changes.clone()).collect(), sent.proof.clone())
            }
            // Another process sent it, and status knows only the paths.
            None => {
                let paths = status.attempts.iter().filter(|(_, attempt)| attempt.in_flight);
                (paths.map(|(path, _)| Change::new(path, None, None, Cause::Edit)).collect(), None)
            }
        };
        let batches = vec![Batch { changes, outcome: outcome.clone() }];
        Ok(self.remember(Answer { token, request_hash, outcome, batches, proof }, &pass.resolved.secrets))
    }

    /// Keeps the answer for the planner, and returns its failure.
    fn remember(&mut self, mut answer: Answer, secrets: &SecretValues) -> Option<Failure> {
        let (uptime, window) = (self.engine.now().uptime, self.engine.config.options.window);
        for outcome in answer.batches.iter_mut().map(|batch| &mut batch.outcome).chain([&mut answer.outcome])
        {
            match outcome {
                Outcome::Failed { failure: Failure { message: text, .. }, .. }
                | Outcome::Running { note: Some(text), .. } => {
                    *text = redacted(text, secrets);
                }
                _ => {}
            }
        }
        match (&answer.proof, self.object.status.pending(Operation::Delete)) {
            (Some(proof), Some(_)) if answer.outcome == Outcome::DONE => {
                self.memory.note_deleted(proof.id(), proof.token(), uptime)
            }
            (Some(proof), None) => {
                let done = answer.batches.iter().filter(|batch| batch.outcome == Outcome::DONE);
                done.for_each(|batch| self.memory.note_written(proof.id(), &batch.changes, uptime));
            }
            _ => {}
        }
        let (token, is_running) = (answer.token.clone(), answer.outcome.is_running());
        self.memory.note_answer(answer, uptime, window);
        let failure = self.memory.outcome_of(&token).and_then(Outcome::failure).cloned();
        if let Some(failure) = &failure {
            tracing::warn!(%failure, "a write to AWS failed");
        }
        if !is_running {
            self.memory.failing.note_write(failure.as_ref(), uptime);
        }
        // By the next pass, another controller may have cleared the intent from status.
        self.memory.advance(&self.object.status, uptime, window);
        failure
    }

    /// A stored request holds its secrets as references, and may name others than the spec does by now.
    async fn with_secrets(&self, spec: Value, secrets: &mut SecretValues) -> Result<Value, Failure> {
        if StoredRequest::of(&self.object.status).is_none() {
            return Ok(spec);
        }
        let mut unread = self.model.secrets(&spec);
        unread.retain(|source| !secrets.contains_key(source));
        let (read, missing) = read_secrets(self.engine, &self.object.key.namespace, unread).await;
        secrets.extend(read);
        if !missing.is_empty() {
            return Err(Failure::new(FailureClass::Busy, format!("not sent: {}", missing.join(", "))));
        }
        let resolved =
            self.model.resolve(&spec, &Resolved { secrets: secrets.clone(), ..Resolved::default() });
        resolved
            .map(|(spec, _)| spec)
            .map_err(|why| Failure::new(FailureClass::Busy, format!("not sent: {why}")))
    }
}

/// Status cuts long values short, and the change may have been somebody's emergency fix.
fn log_overwritten(change: &Change) {
    if let Some(value) =
        change.actual.as_ref().filter(|_| change.cause == Cause::Drift && !change.may_hold_secret())
    {
        tracing::info!(path = change.path, %value, "overwriting drift");
    }
}

/// AWS's messages may quote what was sent, as it is or as JSON.
fn redacted(text: &str, secrets: &SecretValues) -> String {
    let mut values =
        Vec::from_iter(secrets.values().map(|value| value.trim()).filter(|value| !value.is_empty()));
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    values.into_iter().fold(text.to_owned(), |text, value| {
        let quoted = json!(value).to_string();
        text.replace(value, "(secret)").replace(&quoted[1..quoted.len() - 1], "(secret)")
    })
}

async fn in_time(deadline: Instant, write: impl Future<Output = Outcome>) -> Outcome {
    before(deadline, async { Ok(write.await) }).await.unwrap_or_else(Outcome::of_failed_call)
}
