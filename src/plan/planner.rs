//! The planner's entry, and what all of its phases share.

use std::ops::ControlFlow::{self, Break, Continue};

use serde_json::Value;

use super::{
    Answer, Event, Facts, Found, Lookup, Plan, Scope, Step, Wake, Wanted, fields::hash, verdict::Reason,
};
use crate::api::{CommonSpec, DeletionPolicy, Operation, PendingOperation, Status};

/// A phase either lets the next one run or ends the plan with a step.
pub(super) type Flow<T = ()> = ControlFlow<Step, T>;

pub(super) struct Planner<'a> {
    pub facts: &'a Facts<'a>,
    /// The status to store, built up as the phases run.
    pub status: Status,
    pub events: Vec<Event>,
}

/// The next step for one object.
pub fn plan(facts: &Facts<'_>) -> Plan {
    let mut planner = Planner { facts, status: facts.object.status.clone(), events: Vec::new() };
    let (Break(step) | Continue(step)) = planner.decide();
    Plan { status: planner.status, events: planner.events, step }
}

impl<'a> Planner<'a> {
    fn decide(&mut self) -> Flow<Step> {
        let object = self.facts.object;
        if let Some(why) = &object.unreadable_status {
            let note = format!("left alone, because its status cannot be read: {why}");
            self.events.push(Event::warning("UnreadableStatus", note));
            return Break(Step::Wait(Wake::Idle));
        }
        match (object.has_finalizer(), object.deleting) {
            (false, true) => return Break(Step::Wait(Wake::Idle)),
            (false, false) => return Break(Step::AddFinalizer),
            (true, _) => {}
        }
        self.record_answer()?;
        if let Some(failure) = &self.facts.seen.failure {
            return Break(self.fail(failure));
        }
        if object.deleting && !self.status.holds_resource() && !self.status.holds_token() {
            return Break(Step::RemoveFinalizer);
        }
        let scope = self.scope()?;
        self.settle_pending_create(&scope)?;
        self.settle_stray_delete()?;
        match self.status.id.clone() {
            _ if object.deleting => self.finalize(&scope),
            Some(id) => self.converge(&scope, &id),
            None => self.find_or_create(&scope),
        }
    }

    /// Takes in what AWS answered to the pending operation, if this process sent it.
    fn record_answer(&mut self) -> Flow {
        let Some(pending) = self.status.pending_operation.clone() else { return Continue(()) };
        match (pending.r#type, self.facts.memory.answer_to(&pending.token)) {
            (Operation::Create, Some(Answer::Created(id))) => {
                return Break(self.bind_created(id, pending.token));
            }
            (Operation::Create | Operation::Delete, Some(Answer::Failed(failure)))
                if failure.is_refusal() && !pending.replayed =>
            {
                self.status.pending_operation = None;
                self.forget_unused_names();
            }
            // Whatever became of an update, the next read shows what is left to do.
            (Operation::Update, _) => self.status.pending_operation = None,
            _ => {}
        }
        Continue(())
    }

    /// Where the resource is, or is to be.
    fn scope(&mut self) -> Flow<Scope> {
        let wanted_region = self.wanted_region()?;
        let account = need(self.facts.seen.account.as_ref(), || Lookup::Account)?;
        let is_pinned = self.status.holds_resource() || self.status.holds_token();
        if let Some(pinned) = self.status.account_id.as_ref().filter(|&pinned| is_pinned && pinned != account)
        {
            let message =
                format!("the resource is in account {pinned}, but the credentials are for account {account}");
            return Break(self.stall(Reason::AccountMismatch, message));
        }
        let stays = self.status.holds_resource() || self.facts.object.deleting;
        let region = self.status.region.clone().filter(|_| stays).unwrap_or(wanted_region);
        Continue(Scope { account: account.clone(), region })
    }

    /// A new default region moves nothing that has been pinned.
    pub(super) fn wanted_region(&mut self) -> Flow<String> {
        let pinned =
            self.status.region.clone().filter(|_| self.status.holds_resource() || self.status.holds_token());
        let region = self.common()?.region.clone().or(pinned);
        Continue(region.unwrap_or_else(|| self.facts.settings.default_region.clone()))
    }

    pub(super) fn common(&mut self) -> Flow<&'a CommonSpec> {
        self.parsed(self.facts.common)
    }

    pub(super) fn wanted(&mut self) -> Flow<&'a Wanted> {
        self.parsed(self.facts.wanted)
    }

    fn parsed<T>(&mut self, part: Result<T, &String>) -> Flow<T> {
        match part {
            Ok(part) => Continue(part),
            Err(why) => Break(self.stall(Reason::InvalidSpec, why.clone())),
        }
    }

    pub(super) fn deletion_policy(&mut self) -> Flow<DeletionPolicy> {
        let default = if self.facts.kind.holds_data || self.status.adopted {
            DeletionPolicy::Retain
        } else {
            self.facts.settings.default_deletion_policy
        };
        Continue(self.common()?.deletion_policy.unwrap_or(default))
    }

    /// Whatever carries the object's owner tag, or holds a name that it wants or has tried.
    pub(super) fn owned(&self, scope: &Scope) -> Flow<&'a Vec<Found>> {
        need(self.facts.seen.owned.as_ref(), || {
            let mut names = self.status.attempted_names.clone();
            names.extend(self.facts.wanted.ok().and_then(|wanted| wanted.name.clone()));
            names.sort();
            names.dedup();
            Lookup::Owned(scope.clone(), names)
        })
    }

    /// Announces a write. The engine stores this, conditionally, before it sends anything.
    pub(super) fn intend(&mut self, operation: Operation, request: &Value) -> &mut PendingOperation {
        self.status.pending_operation.insert(PendingOperation {
            r#type: operation,
            token: self.facts.fresh_token.to_owned(),
            request_hash: hash(request),
            started_at: self.facts.now.wall,
            replayed: false,
            id: None,
        })
    }

    /// Whether whatever the pending operation sent has had the whole window to land and show.
    pub(super) fn pending_has_expired(&self) -> bool {
        self.facts.memory.pending_for(self.facts.now.uptime) >= self.facts.settings.window
    }

    /// Whether the resource was bound so lately that reads may not show it, or its tags, yet.
    pub(super) fn is_young(&self) -> bool {
        self.facts.now.is_within(self.facts.settings.window, self.status.bound_at)
    }
}

/// A fact, or the step that fetches it.
pub(super) fn need<T>(fact: Option<T>, lookup: impl FnOnce() -> Lookup) -> Flow<T> {
    fact.map_or_else(|| Break(Step::Look(lookup())), Continue)
}
