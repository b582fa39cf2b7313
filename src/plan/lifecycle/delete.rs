//! What becomes of a resource when its object is deleted, or another has replaced it.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::json;

use crate::{
    api::{
        DeletionPolicy, Operation,
        ownership::{self, Binding},
    },
    plan::{
        diff::{
            Cause, Change,
            fields::{TAGS, entry_path, split_entry},
        },
        input::memory::Answer,
        model::resource::{ResourceMeta, Scope},
        outcome::{
            step::{Event, Lookup, Requeue, Step, Write},
            verdict::{Reason, some_of},
        },
        ownership::claim::Claim,
        planner::{Flow, Planner, need},
    },
};

impl Planner<'_> {
    /// Lets a deleted object go if nothing in AWS is its to see to.
    pub fn release_if_free(&mut self) -> Flow {
        let is_free = self.status.unclaimed || self.is_observing() || !self.status.is_pinned();
        if !self.input.object.deleting || !is_free || self.status.pending(Operation::Create).is_some() {
            return Continue(());
        }
        self.await_unanswered_delete()?;
        if let Some(id) = &self.status.id {
            self.events.push(Event::normal("Retained", format!("{id} was only observed, and stays in AWS")));
        }
        Break(Step::RemoveFinalizer)
    }

    /// Learns whether the object is only going because its CRD is, which must not cost its resource.
    pub fn check_definition(&mut self) -> Flow {
        if self.input.object.deleting && self.deletion_policy()? == DeletionPolicy::Delete {
            need(self.input.observations.kind_is_leaving, || Lookup::Definition)?;
        }
        Continue(())
    }

    pub fn kind_is_leaving(&self) -> bool {
        self.input.observations.kind_is_leaving == Some(true)
    }

    /// The way out of a deletion that cannot reach AWS: `Retain` asks for nothing but a tag.
    pub fn release_if_retained(&mut self, why: &str) -> Flow {
        if !self.input.object.deleting || self.deletion_policy()? != DeletionPolicy::Retain {
            return Continue(());
        }
        self.await_unanswered_delete()?;
        let note = format!("the resource stays in AWS, but could not be tagged as released: {why}");
        self.events.push(Event::warning("Retained", note));
        Break(Step::RemoveFinalizer)
    }

    pub fn finalize(&mut self, scope: &Scope) -> Flow<Step> {
        if self.input.options.read_only {
            let why = "the controller runs with --read-only";
            self.release_if_retained(why)?;
            return Break(self.stall(Reason::ReadOnly, why.to_owned()));
        }
        self.remove_duplicates(scope)?;
        let first = self.input.dependants.iter().filter(|dependant| dependant.goes_first);
        let first: Vec<String> =
            first.map(|dependant| dependant.key.seen_from(&self.input.object.key)).collect();
        if !first.is_empty()
            && self.status.holds_resource()
            && self.deletion_policy()? == DeletionPolicy::Delete
        {
            let message =
                format!("still used by {}; delete that first{}", some_of(first), self.deletion_hint());
            self.progress(Reason::WaitingForDependants, message);
            return Break(Step::Wait(Requeue::Idle));
        }
        self.retire_previous(scope)?;
        if let Some(id) = self.status.id.clone() {
            let farewell = self.dispose(scope, &id)?;
            self.events.push(farewell);
        }
        Continue(Step::RemoveFinalizer)
    }

    /// Deletes or releases the bound resource. Continues, with an Event, once that is done.
    pub fn dispose(&mut self, scope: &Scope, id: &str) -> Flow<Event> {
        let Some(found) = self.bound_resource(scope, id)? else {
            // A delete that arrives late cannot hit another resource, unless it goes by name.
            if self.input.capabilities.id_reusable {
                self.await_unanswered_delete()?;
            }
            return Continue(Event::normal("Deleted", format!("{id} is gone")));
        };
        match (self.claim(found), self.deletion_policy()?) {
            (Claim::Ours, DeletionPolicy::Delete) => return Break(self.delete(scope, found)?),
            (Claim::Ours, DeletionPolicy::Retain) => {
                self.reassemble(scope, id)?;
                self.release(scope, found)?;
            }
            (Claim::Elsewhere, DeletionPolicy::Retain) if found.binding() == Binding::Released => {
                // Setting and removing tags are two calls, and only one may have landed.
                if self.has_successor() && self.has_our_owner_tag(found) {
                    self.release(scope, found)?;
                }
            }
            _ if self.within_window() && !self.delete_was_accepted(id) => {
                let message =
                    format!("{id} does not read as this object's; waiting in case that is read lag");
                return Break(self.poll(Reason::Deleting, message));
            }
            _ => {
                self.await_unanswered_delete()?;
                return Continue(Event::warning(
                    "NotDeleted",
                    format!("{id} is no longer this object's, and is left alone"),
                ));
            }
        }
        let why = if self.kind_is_leaving() {
            "its kind's CRD is being deleted"
        } else {
            "deletionPolicy is Retain"
        };
        Continue(Event::normal("Retained", format!("{id} stays in AWS, as {why}")))
    }

    fn delete(&mut self, scope: &Scope, found: &ResourceMeta) -> Flow<Step> {
        if self.input.memory.has_deleted(found) {
            return Break(self.poll(Reason::Deleting, format!("AWS is deleting {}", found.id)));
        }
        // The delete is tried first: if AWS forbids it, the entries are still needed.
        if self.input.memory.was_busy() {
            self.strip_entries_that_block_others(scope, found)?;
        }
        self.prepare_to_dismantle(scope, &found.id)?;
        self.announce(Reason::Deleting, format!("deleting {}", found.id));
        Continue(self.send_delete(scope, found))
    }

    /// Two groups whose rules name each other could otherwise never be deleted.
    fn strip_entries_that_block_others(&mut self, scope: &Scope, found: &ResourceMeta) -> Flow {
        let optional = self.input.references.iter().filter(|reference| !reference.reference.at_create);
        let targets = optional.filter_map(|reference| reference.target.as_ref());
        let dying = targets
            .flat_map(|target| target.id.iter().filter(|_| target.deleting).chain(&target.previous_id));
        let dying: Vec<&String> = dying.filter(|&id| *id != found.id).collect();
        if dying.is_empty() {
            return Continue(());
        }
        let blocking = self.attributes_of(scope, &found.id)?.fields.values.iter().filter(|(path, field)| {
            let names_dying =
                field.refs.iter().any(|named| named.id.as_ref().is_some_and(|id| dying.contains(&id)));
            names_dying && split_entry(path).is_some() && !self.input.memory.is_lagging(&found.id, path)
        });
        let changes: Vec<Change> =
            blocking.map(|(path, field)| Change::new(path, None, Some(field), Cause::Edit)).collect();
        if changes.is_empty() {
            return Continue(());
        }
        self.await_unanswered_delete()?;
        self.announce(Reason::Deleting, "removing references to others that are being deleted".to_owned());
        Break(self.send_update(scope, &found.id, changes))
    }

    pub fn send_delete(&mut self, scope: &Scope, found: &ResourceMeta) -> Step {
        let replayed = self.delete_is_unanswered();
        let pending = self.intend(Operation::Delete, &json!(found.id));
        pending.id = Some(found.id.clone());
        pending.replayed = replayed;
        let token = found.token().map(str::to_owned);
        Step::Send(scope.clone(), Write::Delete { id: found.id.clone(), token })
    }

    /// The ownership tags go along, since a stripped resource could not be found again.
    fn release(&mut self, scope: &Scope, found: &ResourceMeta) -> Flow {
        self.await_unanswered_delete()?;
        let binding = entry_path(TAGS, ownership::BINDING);
        if self.input.memory.written(&found.id, &binding) == Some(&json!(ownership::RELEASED)) {
            return Continue(());
        }
        let mut tags = self.ownership_tags(&found.id);
        tags.insert(ownership::BINDING.to_owned(), ownership::RELEASED.to_owned());
        let change = |(key, value): (&String, &String)| Change {
            desired: (key != ownership::OWNER || !self.has_successor()).then(|| json!(value)),
            actual: found.tag(key).map(|value| json!(value)),
            ..Change::new(&entry_path(TAGS, key), None, None, Cause::Edit)
        };
        let changes = tags.iter().map(change).collect();
        self.announce(Reason::Deleting, format!("letting go of {}", found.id));
        Break(self.send_update(scope, &found.id, changes))
    }

    /// A resource that another follows loses its owner tag, or a rebuilt cluster would find two.
    fn has_successor(&self) -> bool {
        !self.input.object.deleting || self.status.previous_id().is_some()
    }

    /// While a delete may yet land, nothing is bound, created or let go.
    pub fn await_unanswered_delete(&mut self) -> Flow {
        if self.delete_is_unanswered() && !self.pending_has_expired() {
            let message = "a delete went unanswered; waiting until it can no longer land".to_owned();
            if !self.is_still_ready() {
                self.announce(Reason::Deleting, message);
            }
            return Break(Step::Wait(Requeue::Poll));
        }
        Continue(())
    }

    fn delete_is_unanswered(&self) -> bool {
        let pending = self.status.pending(Operation::Delete);
        pending.is_some_and(|pending| {
            pending.replayed || self.input.memory.answer_to(&pending.token) != Some(&Answer::Done)
        })
    }

    pub fn delete_was_accepted(&self, id: &str) -> bool {
        let pending =
            self.status.pending(Operation::Delete).filter(|pending| pending.id.as_deref() == Some(id));
        pending.is_some_and(|pending| self.input.memory.answer_to(&pending.token) == Some(&Answer::Done))
    }

    /// What to add to the message of a deletion that is held up.
    pub fn deletion_hint(&self) -> String {
        if !self.input.object.deleting {
            return String::new();
        }
        if self.input.common.is_ok_and(|common| self.deletion_policy_under(common) == DeletionPolicy::Retain)
        {
            return "; to let the object go without tagging the resource as released, set management: Observe"
                .to_owned();
        }
        let waited_for = self.input.dependants.iter().any(|dependant| dependant.goes_first);
        let users =
            self.status.id.as_ref().filter(|_| !waited_for).map(|id| self.users_of(id)).unwrap_or_default();
        let users = if users.is_empty() {
            String::new()
        } else {
            format!("; it is referred to by {}", some_of(users))
        };
        format!("{users}; to let the object go and leave the resource in AWS, set deletionPolicy: Retain")
    }
}
