//! Creating exactly once. `docs/guarantees.md` says what each rule here guards against.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::{Value, json};

use super::{
    Answer, Event, Found, Lookup, Reference, Scope, Step, Wake, Write,
    diff::{APPLYING, assume_applied},
    fields::{TAGS, entry_path, hash},
    planner::{Flow, Planner, need},
    proof::import_request,
    verdict::{Reason, some_of},
};
use crate::api::{
    Operation, PendingOperation,
    ownership::{self, Binding},
};

/// How many abandoned tokens and attempted names status keeps.
const REMEMBERED: usize = 16;

impl<'a> Planner<'a> {
    /// For an object with no resource and nothing pending.
    pub(super) fn find_or_create(&mut self, scope: &Scope) -> Flow<Step> {
        let name = self.wanted()?.name.as_ref();
        self.await_references(scope, |reference| reference.mention.at_create)?;
        let owned = self.owned(scope)?;
        let mut ours = self.live_with_our_tag(owned);
        ours.retain(|found| found.binding() != Binding::Copied);

        // Once status has held a token, the owner tag alone no longer makes a resource ours.
        if self.status.holds_token() {
            ours.retain(|found| name.is_some() && found.name.as_ref() == name);
        }
        match ours[..] {
            [] => {}
            [found] => return self.import(scope, found),
            _ => return Break(self.ambiguous(&ours)),
        }
        self.remove_strays(scope)?;
        if let Some(holder) = owned.iter().find(|found| found.is_alive() && Some(&found.id) == name) {
            return Break(self.name_taken(&holder.id));
        }

        let request = self.request(scope)?;
        self.pin(scope);
        self.intend(Operation::Create, &request);
        self.send_create(scope, self.facts.fresh_token)
    }

    pub(super) fn settle_pending_create(&mut self, scope: &Scope) -> Flow {
        let Some(pending) = self.status.pending(Operation::Create).cloned() else { return Continue(()) };
        let mut made = self.live_with_our_tag(self.owned(scope)?);
        made.retain(|found| found.token() == Some(&pending.token) && found.binding() != Binding::Copied);
        match made[..] {
            [] => {}
            [found] => return Break(self.bind_created(&found.id, pending.token)),
            _ => return Break(self.ambiguous(&made)),
        }
        if self.can_replay(scope, &pending)? {
            let token = pending.token.clone();
            let replay = PendingOperation { replayed: true, started_at: self.facts.now.wall, ..pending };
            self.status.pending_operation = Some(replay);
            return Break(self.send_create(scope, &token)?);
        }
        if !self.pending_has_expired() {
            let message = format!("looking for what the create with token {} may have made", pending.token);
            self.announce(Reason::CreateUnresolved, message);
            return Break(Step::Wait(Wake::Poll));
        }
        let note = format!("the create with token {} made nothing within the window", pending.token);
        self.events.push(Event::warning("TokenAbandoned", note));
        self.status.pending_operation = None;
        remember(&mut self.status.abandoned_tokens, pending.token);
        Break(Step::Save)
    }

    fn can_replay(&mut self, scope: &Scope, pending: &PendingOperation) -> Flow<bool> {
        let refused_for_good = matches!(
            self.facts.memory.answer_to(&pending.token),
            Some(Answer::Failed(failure)) if !failure.is_passing()
        );
        let mut references = self.facts.references.iter().filter(|reference| reference.mention.at_create);
        let possible = self.facts.kind.takes_token
            && !self.facts.object.deleting
            && !refused_for_good
            && self.facts.wanted.is_ok()
            && references.all(|reference| self.obstacle(reference).is_none());
        Continue(possible && hash(&self.request(scope)?) == pending.request_hash)
    }

    /// All that decides the create call, apart from its token.
    fn request(&mut self, scope: &Scope) -> Flow<Value> {
        let spec = self.prepared(scope)?;
        let cluster = &self.facts.settings.cluster;
        Continue(json!([spec, self.wanted()?.name, self.common()?.tags, self.wanted_region()?, cluster]))
    }

    fn prepared(&self, scope: &Scope) -> Flow<&'a Value> {
        need(self.facts.seen.request.as_ref(), || Lookup::Request(scope.clone()))
    }

    fn send_create(&mut self, scope: &Scope, token: &str) -> Flow<Step> {
        let name = self.wanted()?.name.clone();
        let mut tags = self.common()?.tags.clone();
        tags.extend(self.birth_tags(token));
        // These tags are ours to remove later, even if the spec changes before they are seen.
        self.status.applied = tags.keys().map(|key| (entry_path(TAGS, key), APPLYING.to_owned())).collect();
        if let Some(name) = &name {
            remember(&mut self.status.attempted_names, name.clone());
        }
        self.announce(Reason::Creating, "creating the resource".to_owned());
        let spec = self.prepared(scope)?.clone();
        Continue(Step::Send(scope.clone(), Write::Create { spec, name: name.unwrap_or_default(), tags }))
    }

    /// Saves the ID before any other call is made.
    pub(super) fn bind_created(&mut self, id: &str, token: String) -> Step {
        self.bind(id, token);
        self.events.push(Event::normal("Created", format!("created {id}")));
        self.progress(Reason::Creating, format!("created {id}"));
        Step::Save
    }

    /// Binds a resource that this status did not see being made.
    pub(super) fn import(&mut self, scope: &Scope, found: &Found) -> Flow<Step> {
        self.pin(scope);
        self.bind(&found.id, found.token().unwrap_or(ownership::ADOPTED).to_owned());
        self.status.birthmark = found.birthmark.clone();
        self.status.adopted =
            found.binding() == Binding::Released || found.token() == Some(ownership::ADOPTED);
        self.status.applied = assume_applied(&self.desired_fields()?);
        self.intend(Operation::Import, &import_request(found));
        self.events.push(Event::normal("Bound", format!("bound the existing {}", found.id)));
        self.progress(Reason::Importing, format!("binding the existing {}", found.id));
        Continue(Step::Save)
    }

    fn bind(&mut self, id: &str, token: String) {
        let status = &mut self.status;
        status.id = Some(id.to_owned());
        status.bound_at = Some(self.facts.now.wall);
        status.pending_operation = None;
        status.abandoned_tokens.retain(|abandoned| *abandoned != token);
        status.duplicates.retain(|duplicate| duplicate != id);
        status.client_token = Some(token);
        self.forget_unused_names();
    }

    pub(super) fn forget_unused_names(&mut self) {
        if self.status.abandoned_tokens.is_empty() {
            self.status.attempted_names.clear();
        }
    }

    fn pin(&mut self, scope: &Scope) {
        self.status.account_id = Some(scope.account.clone());
        self.status.region = Some(scope.region.clone());
    }

    /// Waits, by watch, for the references that `matters` picks.
    pub(super) fn await_references(&mut self, scope: &Scope, matters: impl Fn(&Reference) -> bool) -> Flow {
        let mut obstacles = Vec::new();
        for reference in self.facts.references.iter().filter(|reference| matters(reference)) {
            let named = format!("{}/{}", reference.mention.kind, reference.mention.name);
            let target = reference.target.as_ref().filter(|target| target.id.is_some());
            if let Some(region) =
                target.and_then(|target| target.region.as_ref()).filter(|&region| *region != scope.region)
            {
                let message = format!("{named} is in {region}, and cannot be used from {}", scope.region);
                return Break(self.stall(Reason::InvalidReference, message));
            }
            obstacles.extend(self.obstacle(reference).map(|obstacle| format!("{named} {obstacle}")));
        }
        if obstacles.is_empty() {
            return Continue(());
        }
        obstacles.dedup();
        self.progress(Reason::WaitingForReference, some_of(obstacles));
        Break(Step::Wait(Wake::Idle))
    }

    /// A new resource is only built on one that is Ready; an existing one just needs the ID.
    fn obstacle(&self, reference: &Reference) -> Option<&'static str> {
        let creating = self.status.id.is_none();
        match &reference.target {
            None => Some("does not exist"),
            Some(target) if creating && target.deleting => Some("is being deleted"),
            Some(target) if target.id.is_none() || (creating && !target.ready) => Some("is not ready"),
            Some(_) => None,
        }
    }

    fn ambiguous(&mut self, candidates: &[&Found]) -> Step {
        let mut ids: Vec<&str> = candidates.iter().map(|found| found.id.as_str()).collect();
        ids.sort_unstable();
        let message = format!(
            "{} all carry this object's tags; delete the wrong ones, or remove their {} tag",
            some_of(ids),
            ownership::OWNER
        );
        self.stall(Reason::AmbiguousOwner, message)
    }

    pub(super) fn name_taken(&mut self, name: &str) -> Step {
        let message = format!("the name {name} is held by a resource that is not this object's");
        self.stall(Reason::NameTaken, message)
    }
}

fn remember(list: &mut Vec<String>, item: String) {
    list.retain(|known| *known != item);
    list.push(item);
    list.drain(..list.len().saturating_sub(REMEMBERED));
}
