//! Replacing a resource whose edit AWS cannot make in place.
//!
//! The old resource moves to `status.previous`, and the new one is created like any other. Each
//! stage is in status before anything is done on account of it, so a crash only repeats a step.

use std::ops::ControlFlow::{Break, Continue};

use crate::{
    api::{DeletionPolicy, ReplacePolicy, Stage},
    plan::{
        diff::{
            fields::{hash, split_entry},
            ignore::is_ignored,
        },
        input::Desired,
        model::{
            reference::RefKind,
            resource::{ResourceMeta, Scope},
        },
        outcome::{
            step::{Event, Requeue, Step, Write},
            verdict::{Reason, some_of},
        },
        planner::{Flow, Planner},
        references::wait::Purpose,
    },
};

impl Planner<'_> {
    /// Sets the bound resource aside, once nothing is known to stand in the way of a new one.
    pub fn begin_replacement(&mut self, scope: &Scope, found: &ResourceMeta, edits: &[String]) -> Flow<Step> {
        let delete_first = self.common()?.replace_policy == Some(ReplacePolicy::DeleteBeforeCreate);
        let retains = self.deletion_policy()? == DeletionPolicy::Retain;
        let new_scope = Scope { region: self.wanted_region()?, ..scope.clone() };
        let users = self.users_of(&found.id);
        let obstacle = match self.conflict(scope, &new_scope, found)? {
            Some(conflict) if retains => Some(format!("{conflict}, and the old one is to be retained")),
            Some(conflict) if !delete_first => {
                Some(format!("{conflict}; change that, or use DeleteBeforeCreate"))
            }
            _ if delete_first && !retains && !users.is_empty() => {
                Some(format!("{} cannot go first while it is used by {}", found.id, some_of(users)))
            }
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            return Break(self.stall(Reason::ReplacementConflict, obstacle));
        }
        self.await_references(&new_scope, Purpose::Create)?;
        self.await_open_account()?;
        self.require_free_name(&new_scope)?;
        self.prepared(&new_scope)?;
        let carried_over = self.choose_carry_over(scope, &found.id)?.filter(|_| new_scope == *scope);

        // Rules that name other groups are stripped in the end, so they keep nothing alive.
        let built_on =
            self.input.references.iter().filter(|reference| {
                reference.reference.at_create && reference.reference.needs == RefKind::Id
            });
        let targets = built_on.filter_map(|reference| reference.target.as_ref());
        let built_on: Vec<&String> =
            targets.flat_map(|target| target.id.iter().chain(&target.previous_id)).collect();
        self.status.uses.retain(|id| built_on.contains(&id));

        // Undoing the edit is recognised by these, even if it dropped a field or came before the first read.
        let present = self.attributes_of(scope, &found.id)?.fields.values.iter();
        for (path, field) in present.filter(|(_, field)| field.fixed) {
            self.status.applied.entry(path.clone()).or_insert_with(|| hash(&field.value));
        }

        // The token stays, so that the owner tag does not lead back to the old resource.
        let token = self.status.client_token.clone();
        self.status.swap_with_previous();
        (self.status.client_token, self.status.region) = (token, Some(new_scope.region));
        self.status.set_stage(if delete_first && !retains { Stage::Superseded } else { Stage::InUse });
        self.forget_settings();
        self.status.carried_over = carried_over;
        self.status.drift.clear();
        let message = format!("replacing {} to change {}", found.id, some_of(edits));
        self.events.push(Event::normal("Replacing", message.clone()));
        self.progress(Reason::Replacing, message);
        Continue(Step::Save)
    }

    /// Why the two resources cannot exist at once.
    fn conflict(&mut self, old: &Scope, new: &Scope, found: &ResourceMeta) -> Flow<Option<String>> {
        let (desired, actual) = (self.desired()?, self.attributes_of(old, &found.id)?);
        let mut parents =
            desired.fields.values.iter().filter(|(_, field)| field.fixed && !field.refs.is_empty());
        let same_place =
            old == new && parents.all(|(path, field)| actual.fields.value(path) == Some(&field.value));
        let shares_names = same_place || self.input.capabilities.id_reusable;
        Continue(
            match desired.name.as_ref().filter(|&name| shares_names && found.name.as_ref() == Some(name)) {
                Some(name) => Some(format!("the old and the new resource cannot both be named {name}")),
                None => actual.conflict.clone().filter(|_| old == new),
            },
        )
    }

    /// Goes back to the previous resource if the spec has, and it is still untouched.
    pub fn undo_replacement_if_unwanted(&mut self, scope: &Scope) -> Flow {
        let Some(previous) = self.status.previous.clone() else { return Continue(()) };
        let Ok(desired) = self.input.desired else { return Continue(()) };
        let (common, region) = (self.common()?, self.wanted_region()?);
        let fixed = desired
            .fields
            .values
            .iter()
            .filter(|(path, field)| field.fixed && !is_ignored(&common.ignore_fields, path));
        let fixed: Vec<(&String, String)> = fixed.map(|(path, field)| (path, hash(&field.value))).collect();
        let fits = common.region.as_ref().is_none_or(|region| previous.region.as_ref() == Some(region))
            && fixed.iter().all(|(path, value)| previous.applied.get(*path) == Some(value));
        // Both fit once an added field has left the spec again. The older one then wins, as it has the data.
        let stays = self.status.id.is_some()
            && self.status.bound_at <= previous.bound_at
            && self.status.region == Some(region)
            && fixed
                .iter()
                .all(|(path, value)| self.status.applied.get(*path).is_none_or(|last| last == value));
        if fits && !stays && previous.stage != Stage::Going && self.status.pending_operation.is_none() {
            // Its delete may have begun to empty it.
            if let Some(id) = &previous.id {
                self.with_previous(scope, |planner, scope| planner.reassemble(scope, id))?;
            }
            return Break(self.go_back());
        }
        Continue(())
    }

    pub fn go_back(&mut self) -> Step {
        self.status.swap_with_previous();
        self.status.set_stage(Stage::Superseded);
        self.status.previous.take_if(|previous| previous.id.is_none());
        self.forget_settings();
        self.status.carried_over = None;
        // What was noted only to recognise this moment was never managed.
        if let Ok(Desired { fields, .. }) = self.input.desired {
            self.status.applied.retain(|path, _| {
                split_entry(path).is_some() || fields.values.contains_key(path) || fields.lists.contains(path)
            });
        }
        let message = format!("the spec has changed again; going back to {}", some_of(&self.status.id));
        self.events.push(Event::normal("ReplacementUndone", message.clone()));
        self.progress(Reason::Replacing, message);
        Step::Save
    }

    /// For when the new resource is usable, or the old one has to go first.
    pub fn retire_previous(&mut self, scope: &Scope) -> Flow {
        let Some(id) = self.status.previous_id().cloned() else { return Continue(()) };
        if self.status.stage() == Some(Stage::InUse) && !self.input.object.deleting {
            self.status.set_stage(Stage::Superseded);
            self.progress(Reason::Replacing, format!("{} takes over from {id}", some_of(&self.status.id)));
            return Break(Step::Save);
        }
        let users = self.users_of(&id);
        let outcome =
            self.with_previous(scope, |planner, scope| planner.dispose_of_previous(scope, &id, users));
        match &outcome {
            Break(Step::Send(_, Write::Update { changes, .. })) if changes.iter().all(|it| it.undoes) => {}
            Break(Step::Send(..)) => self.status.set_stage(Stage::Going),
            _ => {}
        }
        self.events.push(outcome?);
        self.status.previous = None;
        self.status.pending_operation.take_if(|pending| pending.id.as_ref() == Some(&id));
        Break(Step::Save)
    }

    /// Runs with the previous resource swapped into the bound one's place.
    fn with_previous<T>(&mut self, scope: &Scope, run: impl FnOnce(&mut Self, &Scope) -> T) -> T {
        self.status.swap_with_previous();
        let region = self.status.region.clone().unwrap_or_else(|| scope.region.clone());
        let outcome = run(self, &Scope { region, ..scope.clone() });
        self.status.swap_with_previous();
        outcome
    }

    fn dispose_of_previous(&mut self, scope: &Scope, id: &str, users: Vec<String>) -> Flow<Event> {
        // On deletion, whatever is built on either resource has been waited for already.
        if !users.is_empty() && !self.input.object.deleting {
            self.progress(Reason::WaitingForDependants, format!("{id} is still used by {}", some_of(users)));
            return Break(Step::Wait(Requeue::Idle));
        }
        self.dispose(scope, id)
    }

    pub fn users_of(&self, id: &str) -> Vec<String> {
        let users =
            self.input.dependants.iter().filter(|dependant| dependant.uses.iter().any(|used| used == id));
        users.map(|dependant| dependant.key.seen_from(&self.input.object.key)).collect()
    }
}
