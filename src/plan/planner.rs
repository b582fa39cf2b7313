//! The planner's entry, and what all of its phases share.

use std::ops::ControlFlow::{self, Break, Continue};

use serde_json::Value;

use super::{
    access::Grant,
    diff::fields::hash,
    input::{Desired, Input, memory::Answer},
    model::resource::{ResourceMeta, Scope},
    outcome::{
        step::{Event, Lookup, Plan, Requeue, Step},
        verdict::Reason,
    },
};
use crate::api::{CommonSpec, DeletionPolicy, Management, Operation, PendingOperation, Stage, Status};

/// A phase either lets the next one run or ends the plan with a step.
pub type Flow<T = ()> = ControlFlow<Step, T>;

pub struct Planner<'a> {
    pub input: &'a Input<'a>,
    /// The status to store, built up as the phases run.
    pub status: Status,
    pub events: Vec<Event>,
}

/// The next step for one object.
pub fn plan(input: &Input<'_>) -> Plan {
    let mut planner = Planner { input, status: input.object.status.clone(), events: Vec::new() };
    let (Break(step) | Continue(step)) = planner.decide();
    if let Step::Wait(requeue) = step
        && input.object.unreadable_status.is_none()
    {
        planner.answer_request(requeue);
    }
    Plan { status: planner.status, events: planner.events, step }
}

impl<'a> Planner<'a> {
    fn decide(&mut self) -> Flow<Step> {
        let object = self.input.object;
        if let Some(why) = &object.unreadable_status {
            let note = format!("left alone, because its status cannot be read: {why}");
            self.events.push(Event::warning("UnreadableStatus", note));
            return Break(Step::Wait(Requeue::Idle));
        }
        match (object.has_finalizer(), object.deleting) {
            (false, true) => return Break(Step::Wait(Requeue::Idle)),
            (false, false) => return Break(Step::AddFinalizer),
            (true, _) => {}
        }
        let is_rolling_back = self.record_refusals();
        self.record_answer()?;
        if self.input.common.is_ok_and(|common| common.suspend) {
            return Break(self.suspended());
        }
        self.release_if_free()?;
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
        let Some(failure) = &self.input.observations.failure else { return Continue(()) };
        // A failure to sign in counts as lasting, whatever its kind.
        if !failure.is_transient() || self.input.observations.sign_in_failed {
            if !self.input.observations.read_failed {
                self.check_definition()?;
            }
            self.release_if_retained(&failure.to_string())?;
        }
        Break(self.fail(failure))
    }

    /// Takes in what AWS answered to the pending operation, if this process sent it.
    fn record_answer(&mut self) -> Flow {
        let Some(pending) = self.status.pending_operation.clone() else { return Continue(()) };
        match (pending.r#type, self.input.memory.answer_to(&pending.token)) {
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
        let account = need(self.input.observations.account.as_ref(), || Lookup::Account(role.clone()))?;
        let pinned = self.status.account_id.as_ref().filter(|_| self.status.is_pinned());
        if let Some(pinned) = pinned.filter(|&pinned| pinned != account) {
            let message =
                format!("the resource is in account {pinned}, but the credentials are for account {account}");
            self.release_if_retained(&message)?;
            return Break(self.stall(Reason::AccountMismatch, message));
        }
        if self.status.is_pinned() {
            self.status.account = grant.name.clone();
        }
        let is_creating = self.status.pending(Operation::Create).is_some();
        let stays = self.status.id.is_some() || is_creating || self.input.object.deleting;
        let region = self.status.region.clone().filter(|_| stays).unwrap_or(self.wanted_region()?);
        Continue(Scope { account: account.clone(), region, role })
    }

    pub fn grant(&mut self) -> Flow<&'a Grant> {
        self.common()?;
        let refusal = match self.input.access {
            Some(Ok(grant)) => return Continue(grant),
            Some(Err(refusal)) => refusal,
            None => return Break(Step::Wait(Requeue::Idle)),
        };
        self.release_if_retained(&refusal.message)?;
        if refusal.reason == Reason::WaitingForAccount {
            self.progress(refusal.reason, format!("{}{}", refusal.message, self.deletion_hint()));
        } else {
            self.stall(refusal.reason, refusal.message.clone());
        }
        Break(Step::Wait(Requeue::Idle))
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
        Break(Step::Wait(Requeue::Idle))
    }

    /// A new default region moves nothing that has been pinned.
    pub fn wanted_region(&mut self) -> Flow<String> {
        let pinned = self.status.region.clone().filter(|_| self.status.is_pinned());
        let written = self.common()?.region.clone();
        let region = if self.input.capabilities.global { pinned.or(written) } else { written.or(pinned) };
        let default = self.grant()?.terms.region.as_ref().unwrap_or(&self.input.options.default_region);
        Continue(region.unwrap_or_else(|| default.clone()))
    }

    pub fn management(&self) -> Management {
        self.input.common.ok().and_then(|common| common.management).unwrap_or_default()
    }

    pub fn is_observing(&self) -> bool {
        self.management() == Management::Observe
    }

    /// Whether nothing at all may be written to AWS.
    pub fn is_read_only(&self) -> bool {
        self.is_observing() || self.input.options.read_only
    }

    pub fn common(&mut self) -> Flow<&'a CommonSpec> {
        self.parsed(self.input.common)
    }

    pub fn desired(&mut self) -> Flow<&'a Desired> {
        self.parsed(self.input.desired)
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
        let default = if self.input.capabilities.holds_data || self.status.adopted {
            DeletionPolicy::Retain
        } else {
            self.input.options.default_deletion_policy
        };
        if self.kind_is_leaving() {
            DeletionPolicy::Retain
        } else {
            common.deletion_policy.unwrap_or(default)
        }
    }

    /// Whatever carries the object's owner tag, or holds a name that it wants or has tried.
    pub fn owned(&self, scope: &Scope) -> Flow<&'a Vec<ResourceMeta>> {
        need(self.input.observations.owned.as_ref(), || {
            let mut names = self.status.attempted_names.clone();
            names.extend(self.input.desired.iter().flat_map(|desired| self.names(desired, scope)));
            names.sort();
            names.dedup();
            Lookup::Owned(scope.clone(), names)
        })
    }

    /// Announces a write. The engine stores this, conditionally, before it sends anything.
    pub fn intend(&mut self, operation: Operation, request: &Value) -> &mut PendingOperation {
        self.status.pending_operation.insert(PendingOperation {
            r#type: operation,
            token: self.input.fresh_token.to_owned(),
            request_hash: hash(request),
            started_at: self.input.now.wall,
            replayed: false,
            id: None,
        })
    }

    /// Whether whatever the pending operation sent has had the whole window to land and show.
    pub fn pending_has_expired(&self) -> bool {
        self.input.memory.pending_for(self.input.now.uptime) >= self.input.options.window
    }

    /// Whether the resource was bound so lately that reads may not show it, or its tags, yet.
    pub fn within_window(&self) -> bool {
        self.input.now.is_within(self.input.options.window, self.status.bound_at)
    }
}

/// A fact, or the step that fetches it.
pub fn need<T>(fact: Option<T>, lookup: impl FnOnce() -> Lookup) -> Flow<T> {
    fact.map_or_else(|| Break(Step::Read(lookup())), Continue)
}
