//! Creating exactly once. `docs/guarantees.md` says what each rule here guards against.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::{Value, json};

use crate::{
    api::{
        Operation, PendingOperation, Stage,
        ownership::{self, Binding},
    },
    plan::{
        diff::{
            APPLYING,
            fields::{TAGS, entry_path, hash},
        },
        input::memory::Answer,
        model::{
            capabilities::TokenLife,
            resource::{ResourceMeta, Scope},
        },
        outcome::{
            step::{Event, Lookup, Requeue, Step, Write},
            verdict::{Reason, some_of},
        },
        planner::{Flow, Planner, need},
        references::wait::Purpose,
    },
};

/// How many abandoned tokens and attempted names status keeps.
const REMEMBERED: usize = 16;

impl<'a> Planner<'a> {
    /// For an object with no resource and no pending create.
    pub fn find_or_create(&mut self, scope: &Scope) -> Flow<Step> {
        let desired = self.desired()?;
        if self.status.stage().is_some_and(|stage| stage != Stage::InUse) && !self.is_read_only() {
            self.retire_previous(scope)?;
        }
        self.await_dependencies()?;
        let adoption = self.due_adoption()?.filter(|_| self.status.previous.is_none());
        let creates = adoption.is_none() && !self.is_read_only();
        if creates {
            self.await_references(scope, Purpose::Create)?;
        }
        let mut ours = self.live_with_our_tag(self.owned(scope)?);
        ours.retain(|found| found.binding() != Binding::Copied);
        // Once status has held a token, the owner tag alone no longer makes a resource ours.
        if self.status.holds_token() {
            let names = self.names(desired, scope);
            ours.retain(|found| found.name.as_ref().is_some_and(|name| names.contains(name)));
        }
        match (adoption, &ours[..]) {
            (Some(adopt), _) => return self.adopt(scope, adopt, &ours),
            (None, []) => {}
            (None, [found]) => return self.bind_existing(scope, found),
            (None, _) => {
                self.settle_as_asked(scope, &ours)?;
                return Break(self.ambiguous(&ours));
            }
        }
        if !creates {
            return Break(self.cannot_create());
        }
        self.remove_duplicates(scope)?;
        self.require_free_name(scope)?;
        self.await_open_account()?;

        let request = self.request(scope)?;
        self.pin(scope);
        self.intend(Operation::Create, &request);
        self.send_create(scope, self.input.fresh_token)
    }

    fn cannot_create(&mut self) -> Step {
        let (reason, message) = if self.is_observing() {
            (Reason::NothingToObserve, "management: Observe creates nothing; name a resource in spec.adopt")
        } else {
            (Reason::ReadOnly, "the resource does not exist, and the controller runs with --read-only")
        };
        self.stall(reason, message.to_owned())
    }

    /// In us-east-1, S3 answers a create of a bucket that the account already has with success.
    pub fn require_free_name(&mut self, scope: &Scope) -> Flow {
        let name = self.new_name(scope)?.filter(|name| Some(name) != self.status.id.as_ref());
        match self.owned(scope)?.iter().find(|found| found.is_alive() && Some(&found.id) == name.as_ref()) {
            Some(holder) if self.input.memory.has_deleted(holder) => {
                Break(self.poll(Reason::Creating, format!("waiting for the name {} to come free", holder.id)))
            }
            Some(holder) => Break(self.name_taken(&holder.id)),
            None => Continue(()),
        }
    }

    pub fn settle_pending_create(&mut self, scope: &Scope) -> Flow {
        let Some(pending) = self.status.pending(Operation::Create).cloned() else { return Continue(()) };
        let mut made = self.live_with_our_tag(self.owned(scope)?);
        made.retain(|found| self.was_made_with(&pending.token, found));
        if let [found] = made[..] {
            return Break(self.bind_created(&found.id, pending.token));
        }
        self.settle_as_asked(scope, &made)?;
        if !made.is_empty() {
            return Break(self.ambiguous(&made));
        }
        if self.can_replay(scope, &pending)? {
            let token = pending.token.clone();
            let replay = PendingOperation { replayed: true, started_at: self.input.now.wall, ..pending };
            self.status.pending_operation = Some(replay);
            return Break(self.send_create(scope, &token)?);
        }
        if !self.pending_has_expired() {
            let message = format!("looking for what the create with token {} may have made", pending.token);
            self.announce(Reason::CreateUnresolved, message);
            return Break(Step::Wait(Requeue::Poll));
        }
        let note = format!("the create with token {} made nothing within the window", pending.token);
        self.events.push(Event::warning("TokenAbandoned", note));
        self.abandon(pending.token);
        Break(Step::Save)
    }

    pub fn was_made_with(&self, token: &str, found: &ResourceMeta) -> bool {
        self.has_our_owner_tag(found) && found.token() == Some(token) && found.binding() != Binding::Copied
    }

    pub fn abandon(&mut self, token: String) {
        self.status.pending_operation.take_if(|pending| pending.token == token);
        remember(&mut self.status.abandoned_tokens, token);
    }

    fn can_replay(&mut self, scope: &Scope, pending: &PendingOperation) -> Flow<bool> {
        let refused_for_good = matches!(
            self.input.memory.answer_to(&pending.token),
            Some(Answer::Failed(failure)) if !failure.is_transient()
        );
        let possible = self.input.capabilities.token != TokenLife::None
            && !self.input.object.deleting
            && !self.is_read_only()
            && !refused_for_good
            && self.input.desired.is_ok()
            && self.obstacles(Purpose::Create).is_empty();
        Continue(possible && hash(&self.request(scope)?) == pending.request_hash)
    }

    /// All that decides the create call, apart from its token.
    fn request(&mut self, scope: &Scope) -> Flow<Value> {
        let spec = self.prepared(scope)?;
        let cluster = &self.input.options.cluster;
        Continue(json!([spec, self.new_name(scope)?, self.common()?.tags, self.wanted_region()?, cluster]))
    }

    fn new_name(&mut self, scope: &Scope) -> Flow<Option<String>> {
        let desired = self.desired()?;
        Continue(self.names(desired, scope).into_iter().next())
    }

    pub fn prepared(&self, scope: &Scope) -> Flow<&'a Value> {
        need(self.input.observations.create_input.as_ref(), || Lookup::CreateInput(scope.clone()))
    }

    fn send_create(&mut self, scope: &Scope, token: &str) -> Flow<Step> {
        let name = self.new_name(scope)?;
        let mut tags = self.common()?.tags.clone();
        tags.extend(self.birth_tags(token));
        // These tags are ours to remove later, even if the spec changes before they are seen.
        self.status.applied = tags.keys().map(|key| (entry_path(TAGS, key), APPLYING.to_owned())).collect();
        if let Some(name) = &name {
            remember(&mut self.status.attempted_names, name.clone());
        }
        self.status.uses.clear();
        self.note_uses();
        self.announce(Reason::Creating, "creating the resource".to_owned());
        let spec = self.prepared(scope)?.clone();
        Continue(Step::Send(scope.clone(), Write::Create { spec, name: name.unwrap_or_default(), tags }))
    }

    /// Saves the ID before any other call is made.
    pub fn bind_created(&mut self, id: &str, token: String) -> Step {
        self.bind(id, token);
        self.status.setting_up = true;
        self.events.push(Event::normal("Created", format!("created {id}")));
        self.progress(Reason::Creating, format!("created {id}"));
        Step::Save
    }

    pub fn bind(&mut self, id: &str, token: String) {
        let status = &mut self.status;
        status.id = Some(id.to_owned());
        status.bound_at = Some(self.input.now.wall);
        (status.pending_operation, status.former_name) = (None, None);
        status.abandoned_tokens.retain(|abandoned| *abandoned != token);
        status.duplicates.retain(|duplicate| duplicate != id);
        status.client_token = Some(token);
        self.forget_unused_names();
    }

    pub fn forget_unused_names(&mut self) {
        if self.status.abandoned_tokens.is_empty() {
            self.status.attempted_names.clear();
        }
    }

    pub fn pin(&mut self, scope: &Scope) {
        self.status.account = self.input.access.and_then(|access| access.as_ref().ok()?.name.clone());
        self.status.account_id = Some(scope.account.clone());
        self.status.region = Some(scope.region.clone());
    }

    fn ambiguous(&mut self, candidates: &[&ResourceMeta]) -> Step {
        let mut ids: Vec<&str> = candidates.iter().map(|found| found.id.as_str()).collect();
        ids.sort_unstable();
        let message = format!(
            "{} all carry this object's tags; name the right one in spec.adopt or to stayput refresh, or remove the {} tag from the others",
            some_of(ids),
            ownership::OWNER
        );
        self.stall(Reason::AmbiguousOwner, message)
    }

    pub fn name_taken(&mut self, name: &str) -> Step {
        let message = format!("the name {name} is held by a resource that is not this object's");
        self.stall(Reason::NameTaken, message)
    }
}

fn remember(list: &mut Vec<String>, item: String) {
    list.retain(|known| *known != item);
    list.push(item);
    list.drain(..list.len().saturating_sub(REMEMBERED));
}
