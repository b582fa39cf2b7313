//! The planner's entry, and what all of its phases share.

use std::ops::ControlFlow::{self, Break, Continue};

use serde_json::Value;

use super::{
    access::Grant,
    diff::fields::hash,
    input::{Facts, Wanted, memory::Answer},
    model::resource::{Found, Scope},
    outcome::{
        step::{Event, Lookup, Plan, Step, Wake},
        verdict::Reason,
    },
};
use crate::api::{CommonSpec, DeletionPolicy, Management, Operation, PendingOperation, Stage, Status};

/// A phase either lets the next one run or ends the plan with a step.
pub type Flow<T = ()> = ControlFlow<Step, T>;

pub struct Planner<'a> {
    pub facts: &'a Facts<'a>,
    /// The status to store, built up as the phases run.
    pub status: Status,
    pub events: Vec<Event>,
}

/// The next step for one object.
pub fn plan(facts: &Facts<'_>) -> Plan {
    let mut planner = Planner { facts, status: facts.object.status.clone(), events: Vec::new() };
    let (Break(step) | Continue(step)) = planner.decide();
    if let Step::Wait(wake) = step
        && facts.object.unreadable_status.is_none()
    {
        planner.answer_request(wake);
    }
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
        let is_rolling_back = self.record_refusals();
        self.record_answer()?;
        if self.facts.common.is_ok_and(|common| common.suspend) {
            return Break(self.suspended());
        }
        self.let_go_if_free()?;
        if !is_rolling_back {
            self.report_failure()?;
        }
        self.check_definition()?;
        let scope = self.scope()?;
        self.settle_pending_create(&scope)?;
        self.settle_stray_delete()?;
        if object.deleting {
            return self.finalize(&scope);
        }
        self.undo_replacement_if_unwanted(&scope)?;
        match self.status.id.clone() {
            Some(id) => self.converge(&scope, &id),
            None => self.find_or_create(&scope),
        }
    }

    fn report_failure(&mut self) -> Flow {
        let Some(failure) = &self.facts.seen.failure else { return Continue(()) };
        // A failure to sign in counts as lasting, whatever its kind.
        if !failure.is_passing() || self.facts.seen.sign_in_failed {
            if !self.facts.seen.read_failed {
                self.check_definition()?;
            }
            self.let_go_if_retained(&failure.to_string())?;
        }
        Break(self.fail(failure))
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
                if pending.id.is_some() && pending.id.as_ref() == self.status.previous_id() {
                    self.status.set_stage(Stage::Superseded);
                }
            }
            // Whatever became of an update, the next read shows what is left to do.
            (Operation::Update, _) => self.status.pending_operation = None,
            _ => {}
        }
        Continue(())
    }

    /// Where the resource is, or is to be. No call is made before this has allowed it.
    fn scope(&mut self) -> Flow<Scope> {
        let grant = self.grant()?;
        let role = grant.terms.role();
        let account = need(self.facts.seen.account.as_ref(), || Lookup::Account(role.clone()))?;
        let pinned = self.status.account_id.as_ref().filter(|_| self.status.is_pinned());
        if let Some(pinned) = pinned.filter(|&pinned| pinned != account) {
            let message =
                format!("the resource is in account {pinned}, but the credentials are for account {account}");
            self.let_go_if_retained(&message)?;
            return Break(self.stall(Reason::AccountMismatch, message));
        }
        if self.status.is_pinned() {
            self.status.account = grant.name.clone();
        }
        let is_creating = self.status.pending(Operation::Create).is_some();
        let stays = self.status.id.is_some() || is_creating || self.facts.object.deleting;
        let region = self.status.region.clone().filter(|_| stays).unwrap_or(self.wanted_region()?);
        Continue(Scope { account: account.clone(), region, role })
    }

    pub fn grant(&mut self) -> Flow<&'a Grant> {
        self.common()?;
        let refusal = match self.facts.access {
            Some(Ok(grant)) => return Continue(grant),
            Some(Err(refusal)) => refusal,
            None => return Break(Step::Wait(Wake::Idle)),
        };
        self.let_go_if_retained(&refusal.message)?;
        if refusal.reason == Reason::WaitingForAccount {
            self.progress(refusal.reason, format!("{}{}", refusal.message, self.way_out()));
        } else {
            self.stall(refusal.reason, refusal.message.clone());
        }
        Break(Step::Wait(Wake::Idle))
    }

    /// Nothing new is bound through an Account that could vanish.
    pub fn await_open_account(&mut self) -> Flow {
        let grant = self.grant()?;
        if grant.open || self.status.holds_resource() {
            return Continue(());
        }
        let name = grant.name.as_deref().unwrap_or_default();
        self.progress(
            Reason::WaitingForAccount,
            format!("Account/{name} is being deleted, or has no finalizer yet"),
        );
        Break(Step::Wait(Wake::Idle))
    }

    /// A new default region moves nothing that has been pinned.
    pub fn wanted_region(&mut self) -> Flow<String> {
        let pinned = self.status.region.clone().filter(|_| self.status.is_pinned());
        let written = self.common()?.region.clone();
        let region = if self.facts.kind.global { pinned.or(written) } else { written.or(pinned) };
        let default = self.grant()?.terms.region.as_ref().unwrap_or(&self.facts.settings.default_region);
        Continue(region.unwrap_or_else(|| default.clone()))
    }

    pub fn management(&self) -> Management {
        self.facts.common.ok().and_then(|common| common.management).unwrap_or_default()
    }

    pub fn is_observing(&self) -> bool {
        self.management() == Management::Observe
    }

    /// Whether nothing at all may be written to AWS.
    pub fn is_hands_off(&self) -> bool {
        self.is_observing() || self.facts.settings.read_only
    }

    pub fn common(&mut self) -> Flow<&'a CommonSpec> {
        self.parsed(self.facts.common)
    }

    pub fn wanted(&mut self) -> Flow<&'a Wanted> {
        self.parsed(self.facts.wanted)
    }

    fn parsed<T>(&mut self, part: Result<T, &String>) -> Flow<T> {
        match part {
            Ok(part) => Continue(part),
            Err(why) => Break(self.stall(Reason::InvalidSpec, why.clone())),
        }
    }

    pub fn deletion_policy(&mut self) -> Flow<DeletionPolicy> {
        let common = self.common()?;
        Continue(self.deletion_policy_under(common))
    }

    pub fn deletion_policy_under(&self, common: &CommonSpec) -> DeletionPolicy {
        let default = if self.facts.kind.holds_data || self.status.adopted {
            DeletionPolicy::Retain
        } else {
            self.facts.settings.default_deletion_policy
        };
        if self.kind_is_leaving() {
            DeletionPolicy::Retain
        } else {
            common.deletion_policy.unwrap_or(default)
        }
    }

    /// Whatever carries the object's owner tag, or holds a name that it wants or has tried.
    pub fn owned(&self, scope: &Scope) -> Flow<&'a Vec<Found>> {
        need(self.facts.seen.owned.as_ref(), || {
            let mut names = self.status.attempted_names.clone();
            names.extend(self.facts.wanted.iter().flat_map(|wanted| self.names(wanted, scope)));
            names.sort();
            names.dedup();
            Lookup::Owned(scope.clone(), names)
        })
    }

    /// Announces a write. The engine stores this, conditionally, before it sends anything.
    pub fn intend(&mut self, operation: Operation, request: &Value) -> &mut PendingOperation {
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
    pub fn pending_has_expired(&self) -> bool {
        self.facts.memory.pending_for(self.facts.now.uptime) >= self.facts.settings.window
    }

    /// Whether the resource was bound so lately that reads may not show it, or its tags, yet.
    pub fn is_young(&self) -> bool {
        self.facts.now.is_within(self.facts.settings.window, self.status.bound_at)
    }
}

/// A fact, or the step that fetches it.
pub fn need<T>(fact: Option<T>, lookup: impl FnOnce() -> Lookup) -> Flow<T> {
    fact.map_or_else(|| Break(Step::Look(lookup())), Continue)
}
