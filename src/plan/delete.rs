//! What becomes of the resource when its object is deleted.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::json;

use super::{
    Answer, Cause, Change, Event, Found, Identity, Lookup, Scope, Step, Wake, Write,
    fields::{TAGS, entry_path, split_entry},
    planner::{Flow, Planner, need},
    proof::Claim,
    verdict::{Reason, some_of},
};
use crate::api::{
    DeletionPolicy, Operation,
    ownership::{self, Binding},
};

impl Planner<'_> {
    pub(super) fn finalize(&mut self, scope: &Scope) -> Flow<Step> {
        let policy = self.deletion_policy()?;
        self.remove_strays(scope)?;
        let Some(id) = self.status.id.clone() else { return Continue(Step::RemoveFinalizer) };
        if policy == DeletionPolicy::Delete && !self.facts.dependants.is_empty() {
            let dependants = self.facts.dependants.iter().map(|key| format!("{}/{}", key.kind, key.name));
            self.progress(Reason::WaitingForDependants, format!("still used by {}", some_of(dependants)));
            return Break(Step::Wait(Wake::Idle));
        }
        let Some(found) = self.bound_resource(scope, &id)? else {
            // A delete that arrives late cannot hit another resource, unless it goes by name.
            if self.facts.kind.identity == Identity::Name {
                self.await_unanswered_delete()?;
            }
            return self.let_go(Event::normal("Deleted", format!("{id} is gone")));
        };
        match (self.claim(found), policy) {
            (Claim::Ours, DeletionPolicy::Delete) => self.delete(scope, found),
            (Claim::Ours, DeletionPolicy::Retain) => self.release(scope, found),
            (Claim::Elsewhere, DeletionPolicy::Retain) if found.binding() == Binding::Released => {
                self.retained(found)
            }
            _ if self.is_young() && !self.delete_was_accepted() => {
                let message =
                    format!("{id} does not read as this object's; waiting in case that is read lag");
                Break(self.poll(Reason::Deleting, message))
            }
            _ => {
                self.await_unanswered_delete()?;
                self.let_go(Event::warning(
                    "NotDeleted",
                    format!("{id} is no longer this object's, and is left alone"),
                ))
            }
        }
    }

    fn delete(&mut self, scope: &Scope, found: &Found) -> Flow<Step> {
        if self.facts.memory.has_deleted(found) {
            return Break(self.poll(Reason::Deleting, format!("AWS is deleting {}", found.id)));
        }
        self.strip_entries_that_block_others(scope, found)?;
        self.announce(Reason::Deleting, format!("deleting {}", found.id));
        Continue(self.send_delete(scope, found))
    }

    /// Two groups whose rules name each other could otherwise never be deleted.
    fn strip_entries_that_block_others(&mut self, scope: &Scope, found: &Found) -> Flow {
        let optional = self.facts.references.iter().filter(|reference| !reference.mention.at_create);
        let dying =
            optional.filter_map(|reference| reference.target.as_ref().filter(|target| target.deleting));
        let dying: Vec<&String> =
            dying.filter_map(|target| target.id.as_ref()).filter(|&id| *id != found.id).collect();
        if dying.is_empty() {
            return Continue(());
        }
        let actual = need(self.facts.seen.settings.as_ref(), || Lookup::Settings(scope.clone()))?;
        let blocking = actual.fields.values.iter().filter(|(path, field)| {
            let names_dying =
                field.refs.iter().any(|named| named.id.as_ref().is_some_and(|id| dying.contains(&id)));
            names_dying && split_entry(path).is_some() && !self.facts.memory.is_lagging(path)
        });
        let changes: Vec<Change> =
            blocking.map(|(path, field)| Change::new(path, None, Some(field), Cause::Edit)).collect();
        if changes.is_empty() {
            return Continue(());
        }
        self.await_unanswered_delete()?;
        self.progress(Reason::Deleting, "removing references to others that are being deleted".to_owned());
        Break(self.send_update(scope, changes))
    }

    pub(super) fn send_delete(&mut self, scope: &Scope, found: &Found) -> Step {
        let replayed = self.delete_is_unanswered();
        let pending = self.intend(Operation::Delete, &json!(found.id));
        pending.id = Some(found.id.clone());
        pending.replayed = replayed;
        Step::Send(
            scope.clone(),
            Write::Delete { id: found.id.clone(), token: found.token().map(str::to_owned) },
        )
    }

    fn release(&mut self, scope: &Scope, found: &Found) -> Flow<Step> {
        self.await_unanswered_delete()?;
        let path = entry_path(TAGS, ownership::BINDING);
        let released = json!(ownership::RELEASED);
        if self.facts.memory.written(&path) == Some(&released) {
            return self.retained(found);
        }
        self.announce(Reason::Deleting, format!("letting go of {}", found.id));
        let change = Change {
            path,
            desired: Some(released),
            actual: found.tag(ownership::BINDING).map(|binding| json!(binding)),
            cause: Cause::Edit,
            fixed: false,
            secret: false,
        };
        Continue(self.send_update(scope, vec![change]))
    }

    fn retained(&mut self, found: &Found) -> Flow<Step> {
        self.let_go(Event::normal(
            "Retained",
            format!("{} stays in AWS, as deletionPolicy is Retain", found.id),
        ))
    }

    fn let_go(&mut self, event: Event) -> Flow<Step> {
        self.events.push(event);
        Continue(Step::RemoveFinalizer)
    }

    /// While a delete may yet land, nothing is bound, created or let go.
    pub(super) fn await_unanswered_delete(&mut self) -> Flow {
        if self.delete_is_unanswered() && !self.pending_has_expired() {
            let message = "a delete went unanswered; waiting until it can no longer land".to_owned();
            if !self.is_still_ready() {
                self.announce(Reason::Deleting, message);
            }
            return Break(Step::Wait(Wake::Poll));
        }
        Continue(())
    }

    fn delete_is_unanswered(&self) -> bool {
        self.status
            .pending(Operation::Delete)
            .is_some_and(|pending| pending.replayed || !self.delete_was_accepted())
    }

    pub(super) fn delete_was_accepted(&self) -> bool {
        let pending = self.status.pending(Operation::Delete);
        pending.is_some_and(|pending| self.facts.memory.answer_to(&pending.token) == Some(&Answer::Done))
    }
}
