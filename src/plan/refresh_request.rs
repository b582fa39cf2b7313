//! Honouring `stayput refresh`: a read, a fix, or a person's word on an unresolved create.

use std::ops::ControlFlow::{Break, Continue};

use super::{
    model::resource::{ResourceMeta, Scope},
    outcome::{
        step::{Event, Lookup, Requeue, Step},
        verdict::{shorten, some_of},
    },
    planner::{Flow, Planner, need},
};
use crate::api::{Adopt, ConditionType, LastRequest, Operation, RefreshRequest};

const MAX_PROBLEM: usize = 1024;

impl<'a> Planner<'a> {
    pub fn open_refresh(&self) -> Option<&'a RefreshRequest> {
        self.input.object.open_refresh()
    }

    pub fn is_asked_to_fix(&self) -> bool {
        self.open_refresh().is_some_and(|request| request.fix)
    }

    /// Answers once the reconcile has come to rest, so that status shows what the request led to.
    pub fn answer_request(&mut self, requeue: Requeue) {
        let Some(request) = self.open_refresh() else { return };
        let is_lagging = self.status.ids().any(|id| self.input.memory.lagging_paths(id).next().is_some());
        // A fix may take several steps, such as a stop and a start.
        let is_fixing =
            request.fix && !self.status.drift.is_empty() && matches!(requeue, Requeue::Poll | Requeue::Retry);
        if is_lagging || is_fixing {
            return;
        }
        let import = request.settle.as_ref().and_then(|settle| settle.import.as_ref());
        let problem = match (&self.input.observations.failure, import, &self.status.id) {
            (Some(failure), ..) => Some(failure.to_string()),
            _ if self.input.observations.account.is_none() => Some(self.verdict()),
            (None, Some(desired), Some(bound)) if desired != bound => {
                Some(format!("{desired} was not imported, as the object has been bound to {bound}"))
            }
            (None, Some(desired), None) => {
                Some(format!("{desired} was not imported, as that create is over"))
            }
            _ => None,
        };
        self.answer(problem);
    }

    /// Carries out an import or a clear, if one was asked for. `candidates` all have an equal claim.
    pub fn settle_as_asked(&mut self, scope: &Scope, candidates: &[&ResourceMeta]) -> Flow {
        let token = self.status.pending(Operation::Create).map(|pending| pending.token.clone());
        let settle = self.open_refresh().and_then(|request| request.settle.as_ref());
        let Some(settle) = settle.filter(|settle| settle.token == token) else { return Continue(()) };
        let Some(id) = &settle.import else { return self.clear(token, candidates) };

        let before = (self.status.clone(), self.events.len());
        let (Break(step) | Continue(step)) = self.import(scope, id, token, candidates);
        if !matches!(step, Step::Wait(_)) {
            return Break(step);
        }
        // A refusal is the request's alone: the object carries on as if it had not been asked.
        let why = self.verdict();
        self.status = before.0;
        self.events.truncate(before.1);
        Break(self.refuse(why))
    }

    fn clear(&mut self, token: Option<String>, candidates: &[&ResourceMeta]) -> Flow {
        let note = match token {
            Some(token) if candidates.is_empty() => {
                self.abandon(token.clone());
                format!("the create with token {token} was cleared by request")
            }
            None if self.status.holds_token() => return Continue(()),
            // Not abandoned, which would have them deleted: one may be somebody's copy. With a token
            // in status, the owner tag no longer binds.
            token => {
                self.status.pending_operation = None;
                self.status.client_token = Some(token.unwrap_or_else(|| self.input.fresh_token.to_owned()));
                let ids = some_of(candidates.iter().map(|found| &found.id));
                format!("by request, none of {ids} is bound; they are left alone")
            }
        };
        self.events.push(Event::warning("CreateCleared", note));
        Break(Step::Save)
    }

    fn import(
        &mut self,
        scope: &Scope,
        id: &str,
        token: Option<String>,
        candidates: &[&ResourceMeta],
    ) -> Flow<Step> {
        match (candidates.iter().find(|found| found.id == id), &token) {
            (Some(_), Some(token)) => return Continue(self.bind_created(id, token.clone())),
            (Some(found), None) => return self.bind_existing(scope, found),
            (None, _) if !candidates.is_empty() => {
                let ids = some_of(candidates.iter().map(|found| &found.id));
                return Continue(
                    self.refuse(format!("{id} is not one of {ids}, which carry this object's tags")),
                );
            }
            (None, _) => {}
        }
        if self.input.object.deleting {
            return Continue(self.refuse("the object is being deleted; clear its create instead".to_owned()));
        }
        if self.status.previous_id().is_some_and(|previous| previous == id) {
            return Continue(self.refuse(format!("{id} is the resource that is being replaced")));
        }
        let read =
            need(self.input.observations.reads.get(id), || Lookup::Resource(scope.clone(), id.to_owned()))?;
        let Some(found) = read.meta.as_ref().filter(|found| found.is_alive() && !found.foreign) else {
            return Continue(self.refuse(self.no_such_resource(scope, id)));
        };
        let step = match &token {
            // The listing by tag lags behind the read by ID.
            Some(token) if self.was_made_with(token, found) => {
                return Continue(self.bind_created(id, token.clone()));
            }
            _ => self.bind_existing_as(scope, found, Some(&Adopt { id: id.to_owned(), take_over: false }))?,
        };
        if let Some(token) = token.filter(|token| self.status.client_token.as_ref() != Some(token)) {
            self.abandon(token);
        }
        Continue(step)
    }

    fn refuse(&mut self, why: String) -> Step {
        self.events.push(Event::warning("ImportRefused", why.clone()));
        self.answer(Some(why));
        Step::Save
    }

    fn answer(&mut self, problem: Option<String>) {
        let problem = problem.map(|problem| shorten(&problem, MAX_PROBLEM));
        if let Some(request) = self.open_refresh() {
            self.status.last_request = Some(LastRequest { id: request.id.clone(), problem });
        }
    }

    fn verdict(&self) -> String {
        self.status.condition(ConditionType::Ready).map(|ready| ready.message.clone()).unwrap_or_default()
    }
}
