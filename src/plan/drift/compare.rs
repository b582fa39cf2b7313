//! Reading a bound resource against its spec, and recording what that shows.

use std::ops::ControlFlow::Continue;

use crate::plan::{
    diff::{
        APPLYING, Actual, Cause, Change, Diff, REMOVING, assume_applied, diff,
        fields::{Field, Fields, TAGS, hash, split_entry, top_level},
        ignore::{is_ignored, remove_ignored},
    },
    model::resource::{Life, ResourceMeta, Scope},
    outcome::{
        step::{Event, Lookup},
        verdict::some_of,
    },
    planner::{Flow, Planner, need},
    references::wait::Purpose,
};

impl<'a> Planner<'a> {
    /// The spec's fields with the user's tags.
    pub fn desired_fields(&mut self) -> Flow<Fields> {
        let mut desired = self.desired()?.fields.clone();
        desired.add_tags(&self.common()?.tags);
        Continue(desired)
    }

    pub fn attributes_of(&self, scope: &Scope, id: &str) -> Flow<&'a Actual> {
        let options = self.input.observations.reads.get(id).and_then(|read| read.attributes.as_ref());
        need(options, || Lookup::Attributes(scope.clone(), id.to_owned()))
    }

    pub fn all_attributes_of(&self, scope: &Scope, id: &str) -> Flow<&'a Actual> {
        let options = self.input.observations.reads.get(id).and_then(|read| read.all_attributes.as_ref());
        need(options, || Lookup::AllAttributes(scope.clone(), id.to_owned()))
    }

    /// Returns what differs.
    pub fn compare(&mut self, scope: &Scope, found: &ResourceMeta) -> Flow<Vec<Change>> {
        let ignored = &self.common()?.ignore_fields;
        let mut desired = self.desired_fields()?;
        let read = self.attributes_of(scope, &found.id)?;
        let mut actual = read.clone();
        remove_ignored(ignored, self.status.setting_up, &mut desired, &mut actual.fields);
        self.assume_late_references(&desired);
        if !self.status.unclaimed {
            desired.add_tags(&self.ownership_tags(&found.id));
        }
        for (path, value) in &self.status.resume {
            if !desired.values.contains_key(path) {
                let present = read.fields.values.get(path).cloned();
                let value = serde_json::from_str(value).unwrap_or_default();
                desired.values.insert(path.clone(), Field { value, ..present.clone().unwrap_or_default() });
                actual.fields.values.extend(present.map(|field| (path.clone(), field)));
            }
        }

        let mut diff = diff(&desired, &actual, &self.status.applied);
        diff.changes.retain(|change| !self.input.memory.is_flicker(&found.id, change));
        let unasked = self.unasked_entries(&desired, &actual.fields, &diff.changes);
        diff.changes.extend(unasked);
        diff.changes.extend(self.drift_behind_refusals(&diff.changes));
        self.keep_what_is_unsettled(&mut diff, &found.id, ignored);
        diff.released.retain(|path| !is_ignored(ignored, path));
        if !diff.released.is_empty() {
            let note = format!("no longer managed, and left as it is: {}", some_of(&diff.released));
            self.events.push(Event::normal("FieldReleased", note));
        }
        if self.is_read_only() {
            self.show_edits_as_drift(&mut diff);
        }
        self.note_hold(found);
        self.record_drift(&diff.changes, &diff.applied);
        self.review_rollbacks(found, &diff.changes, &read.fields);
        self.keep_unfinished_edits(&mut diff);
        self.status.applied = diff.applied;
        self.note_outputs(found, &diff.changes);
        // What is still starting may yet fail.
        if found.life != Life::Starting {
            self.end_interruptions(&diff.changes, &found.id);
        }
        Continue(diff.changes)
    }

    /// A reference that resolves only after an existing resource was bound is no edit by the user.
    fn assume_late_references(&mut self, desired: &Fields) {
        let Some(generation) = self.status.assumed_generation else { return };
        for (path, value) in assume_applied(desired) {
            if generation == self.input.object.generation
                || desired.values.get(&path).is_some_and(|field| field.fixed)
            {
                self.status.applied.entry(path).or_insert(value);
            }
        }
        if self.obstacles(Purpose::Update).is_empty() {
            self.status.assumed_generation = None;
        }
    }

    /// A group must not roll out a template version that is about to be taken back.
    fn note_outputs(&mut self, found: &ResourceMeta, changes: &[Change]) {
        let is_undone = |change: &Change| change.cause == Cause::Drift && top_level(&change.path) != TAGS;
        let before = std::mem::replace(&mut self.status.outputs, found.outputs.clone());
        if self.corrects_drift() && changes.iter().any(is_undone) {
            let followed =
                before.into_iter().filter(|(name, _)| found.followed_outputs.contains(&name.as_str()));
            self.status.outputs.extend(followed);
        }
    }

    /// A lagging read, or a Secret that cannot be read, says nothing about what has been applied.
    fn keep_what_is_unsettled(&self, diff: &mut Diff, id: &str, ignored: &[String]) {
        let lagging = self.input.memory.lagging_paths(id).map(str::to_owned);
        let mut unsettled: Vec<String> = lagging.filter(|path| !diff.released.contains(path)).collect();
        if !self.input.missing_secrets.is_empty() {
            unsettled.append(&mut diff.released);
        }
        // A map entry that left the spec soon after a write may yet turn up, and is then ours to remove.
        if self.input.memory.calm_for(self.input.now.uptime) < self.input.options.window {
            let applied = &self.status.applied;
            let is_in_map = |path: &str| split_entry(path).is_some_and(|(map, _)| !applied.contains_key(map));
            let unseen = applied.iter().filter(|(path, last)| {
                *last != REMOVING && is_in_map(path) && !diff.applied.contains_key(*path)
            });
            unsettled.extend(unseen.map(|(path, _)| path.clone()).filter(|path| !is_ignored(ignored, path)));
        }
        for path in unsettled {
            if let Some(last) = self.status.applied.get(&path) {
                diff.applied.insert(path, last.clone());
            }
        }
    }

    /// Under `Observe` no edit will be made, so a later `Report` must not take it up. Edits that only
    /// `--read-only` holds back are still owed.
    fn show_edits_as_drift(&self, diff: &mut Diff) {
        for change in &mut diff.changes {
            change.cause = Cause::Drift;
            match &change.desired {
                _ if !self.is_observing() => {}
                Some(desired) => drop(diff.applied.insert(change.path.clone(), hash(desired))),
                None => drop(diff.applied.remove(&change.path)),
            }
        }
    }

    /// Stores the value that each of these changes is about to disturb.
    pub fn begin_interruptions(&mut self, changes: &[Change], actual: &Fields) {
        for path in changes.iter().filter_map(|change| change.interrupts) {
            if let Some(value) = actual.value(path) {
                self.status.resume.entry(path.to_owned()).or_insert_with(|| value.to_string());
                self.status.applied.insert(path.to_owned(), APPLYING.to_owned());
            }
        }
    }

    fn end_interruptions(&mut self, changes: &[Change], id: &str) {
        let is_open = |path: &str| {
            let is_due_to_interrupt =
                |change: &Change| change.interrupts == Some(path) && !self.was_refused(change);
            self.input.memory.is_lagging(id, path)
                || changes.iter().any(|change| change.path == path || is_due_to_interrupt(change))
        };
        let ended: Vec<String> = self.status.resume.keys().filter(|path| !is_open(path)).cloned().collect();
        for path in ended {
            self.status.resume.remove(&path);
            if self.input.desired.is_ok_and(|desired| desired.fields.value(&path).is_none()) {
                self.status.applied.remove(&path);
            }
        }
    }
}
