//! Keeping a bound resource the way its spec describes it.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::{Value, json};

use super::{
    Cause, Change, Event, Fields, Found, Life, Lookup, Scope, Step, Wake, Write,
    diff::{APPLYING, diff},
    drift::{describe_edit, missing_resource},
    fields::{TAGS, top_level},
    planner::{Flow, Planner, need},
    proof::Claim,
    verdict::{Reason, some_of},
};
use crate::api::{IfMissing, Operation, ownership::Binding};

impl Planner<'_> {
    pub(super) fn converge(&mut self, scope: &Scope, id: &str) -> Flow<Step> {
        let Some(found) = self.bound_resource(scope, id)? else { return self.missing(id) };
        self.require_ownership(scope, found)?;
        self.note_identity(found);
        self.remove_strays(scope)?;
        let changes = self.compare(scope, found)?;

        let mut unchangeable: Vec<String> =
            changes.iter().filter(|change| change.fixed).map(describe_edit).collect();
        let region = self.wanted_region()?;
        if region != scope.region {
            unchangeable.push(format!("region from {} to {region}", scope.region));
        }
        let due = changes.iter().filter(|change| self.is_due(change, found, !unchangeable.is_empty()));
        let due: Vec<Change> = due.cloned().collect();
        if due.is_empty() {
            return self.judge_bound(scope, found, &changes, &unchangeable);
        }
        if !self.shows_failure() {
            // Only the verdict matters here: the write comes before any waiting.
            let _ = self.judge_bound(scope, found, &changes, &unchangeable);
        }
        Continue(self.send_update(scope, due))
    }

    fn require_ownership(&mut self, scope: &Scope, found: &Found) -> Flow {
        let id = &found.id;
        match self.claim(found) {
            Claim::Ours => Continue(()),
            Claim::Stranger if self.is_young() && !self.is_still_ready() => {
                Break(self.poll(Reason::NotVisibleYet, format!("{id} does not show this object's tags yet")))
            }
            Claim::Stranger if !self.has_our_owner_tag(found) => Break(self.name_taken(id)),
            // The original is gone, and a create that was given up on has taken its name.
            Claim::Stranger if found.binding() == Binding::Unbound => Break(self.import(scope, found)?),
            Claim::Stranger | Claim::Elsewhere => {
                let message = format!(
                    "{id} has been bound by another object, perhaps in a second cluster named {}; \
                     this one will neither change nor delete it",
                    self.facts.settings.cluster
                );
                Break(self.stall(Reason::OwnedElsewhere, message))
            }
        }
    }

    fn note_identity(&mut self, found: &Found) {
        self.status.arn = found.arn.clone();
        // S3 moves a bucket's creation date on some edits, so it is kept up to date.
        if found.birthmark.is_some() {
            self.status.birthmark = found.birthmark.clone();
        }
        let is_bound_to_us = found.binding() == Binding::To { uid: &self.facts.object.uid };
        if is_bound_to_us && self.status.pending(Operation::Import).is_some() {
            self.status.pending_operation = None;
            self.status.bound_at = Some(self.facts.now.wall);
        }
    }

    /// The spec's fields with the user's tags.
    pub(super) fn desired_fields(&mut self) -> Flow<Fields> {
        let mut desired = self.wanted()?.fields.clone();
        desired.add_tags(&self.common()?.tags);
        Continue(desired)
    }

    /// Records what the read shows, and returns what differs.
    fn compare(&mut self, scope: &Scope, found: &Found) -> Flow<Vec<Change>> {
        let mut desired = self.desired_fields()?;
        desired.add_tags(&self.ownership_tags(&found.id));
        let actual = need(self.facts.seen.settings.as_ref(), || Lookup::Settings(scope.clone()))?;
        let mut diff = diff(&desired, actual, &self.status.applied);

        // What a lagging read shows says nothing yet about what has been applied.
        for path in self.facts.memory.lagging_paths() {
            if let Some(last) =
                self.status.applied.get(path).filter(|_| !diff.released.iter().any(|gone| gone == path))
            {
                diff.applied.insert(path.to_owned(), last.clone());
            }
        }
        if !diff.released.is_empty() {
            let note = format!("no longer managed, and left as it is: {}", some_of(&diff.released));
            self.events.push(Event::normal("FieldReleased", note));
        }
        self.record_drift(&diff.changes, &diff.applied);
        self.status.applied = diff.applied;
        self.status.outputs = found.outputs.clone();
        Continue(diff.changes)
    }

    fn is_due(&self, change: &Change, found: &Found, needs_replacement: bool) -> bool {
        let only_tags = found.life == Life::Starting || self.status.pending(Operation::Import).is_some();
        let is_tag = top_level(&change.path) == TAGS;
        // The other edits may be meant for the resource that is to replace this one.
        let is_held = only_tags || (needs_replacement && change.cause == Cause::Edit);
        !change.fixed && !self.facts.memory.is_lagging(&change.path) && (is_tag || !is_held)
    }

    fn judge_bound(
        &mut self,
        scope: &Scope,
        found: &Found,
        changes: &[Change],
        unchangeable: &[String],
    ) -> Flow<Step> {
        if !unchangeable.is_empty() {
            let message = format!(
                "AWS cannot change {} in place; undo the edit, or delete the object",
                some_of(unchangeable)
            );
            return Break(self.stall(Reason::ReplacementRequired, message));
        }
        let edits: Vec<&String> =
            changes.iter().filter(|change| change.cause == Cause::Edit).map(|change| &change.path).collect();
        if found.life == Life::Starting {
            return Break(self.poll(Reason::Starting, format!("AWS is starting {}", found.id)));
        }
        if !edits.is_empty() {
            return Break(self.poll(Reason::Updating, format!("applying {}", some_of(edits))));
        }
        self.await_references(scope, |_| true)?;
        self.ready();
        let is_settled = self.facts.memory.lagging_paths().next().is_none();
        Continue(Step::Wait(if is_settled { Wake::Idle } else { Wake::Poll }))
    }

    pub(super) fn send_update(&mut self, scope: &Scope, changes: Vec<Change>) -> Step {
        for edit in changes.iter().filter(|change| change.cause == Cause::Edit) {
            self.status.applied.insert(edit.path.clone(), APPLYING.to_owned());
        }
        match &mut self.status.pending_operation {
            // An import stays pending until its binding tag has been seen.
            Some(import) if import.r#type == Operation::Import => {
                import.token = self.facts.fresh_token.to_owned();
                import.started_at = self.facts.now.wall;
            }
            _ => {
                let request: Value =
                    changes.iter().map(|change| json!([change.path, change.desired])).collect();
                self.intend(Operation::Update, &request);
            }
        }
        Step::Send(scope.clone(), Write::Update(changes))
    }

    fn missing(&mut self, id: &str) -> Flow<Step> {
        let default = if self.status.adopted { IfMissing::Stall } else { self.facts.kind.if_missing };
        let policy = self.common()?.if_missing.unwrap_or(default);
        self.show_drift(vec![missing_resource(id)]);
        if policy == IfMissing::Stall {
            let message =
                format!("{id} was deleted outside Stayput; set ifMissing: Recreate to get a new one");
            return Break(self.stall(Reason::ResourceMissing, message));
        }
        let message = format!("{id} was deleted outside Stayput; creating another");
        self.events.push(Event::warning("ResourceMissing", message.clone()));
        self.progress(Reason::Recreating, message);
        // One that fails as it starts would otherwise be launched again and again without pause.
        let wake = if self.is_young() { Wake::Stalled } else { Wake::Poll };
        self.unbind();
        Continue(Step::Wait(wake))
    }

    /// The token stays, so that no copy of the old resource is ever bound by its tags.
    fn unbind(&mut self) {
        let status = &mut self.status;
        (status.id, status.arn, status.bound_at, status.birthmark) = (None, None, None, None);
        status.pending_operation = None;
        status.adopted = false;
        status.applied.clear();
        status.outputs.clear();
    }
}
