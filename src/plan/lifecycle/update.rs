//! Keeping a bound resource the way its spec describes it.

use std::{
    collections::BTreeMap,
    ops::ControlFlow::{Break, Continue},
};

use serde_json::{Value, json};

use crate::{
    api::{
        Management, Operation, ReplacePolicy, Stage,
        ownership::{self, Binding},
    },
    plan::{
        diff::{
            APPLYING, Cause, Change, REMOVING,
            fields::{TAGS, top_level},
        },
        drift::report::describe_edit,
        model::resource::{Life, ResourceMeta, Scope},
        outcome::{
            step::{Requeue, Step, Write},
            verdict::{Reason, some_of},
        },
        ownership::claim::Claim,
        planner::{Flow, Planner},
        references::wait::Purpose,
    },
};

/// What differs, and what stands in the way of putting it right.
struct Work {
    changes: Vec<Change>,
    /// The edits that only a new resource could satisfy, in words.
    unchangeable: Vec<String>,
    /// Whether this generation's edits may be made: `dependsOn` is met, and every reference can be honoured.
    admitted: bool,
    /// The paths that wait for a limit or for another object, each with why.
    withheld: BTreeMap<String, String>,
}

impl Planner<'_> {
    pub fn converge(&mut self, scope: &Scope, id: &str) -> Flow<Step> {
        self.check_adoption(id)?;
        let Some(found) = self.bound_resource(scope, id)? else {
            self.note_adopted(id);
            return self.missing(id);
        };
        self.require_ownership(scope, found)?;
        self.note_adopted(id);
        self.note_identity(found);
        self.remove_duplicates(scope)?;
        let work = self.scan(scope, found)?;
        let actual = &self.attributes_of(scope, id)?.fields;
        let mut due = self.undo_refused(id, actual);
        if due.is_empty() {
            self.replace_if_asked(scope, found, &work)?;
        }
        let is_undone = |change: &Change| due.iter().any(|undo| undo.path == change.path);
        let forward =
            work.changes.iter().filter(|change| self.is_due(change, found, &work) && !is_undone(change));
        due.extend(forward.cloned().collect::<Vec<_>>());
        if due.is_empty() {
            self.write_outputs()?;
            self.await_work(scope, found, &work)?;
            return self.rest(scope, found, &work);
        }
        self.await_unanswered_delete()?;
        // Only the verdict matters here: the write comes before any waiting.
        if !self.shows_failure()
            && self.await_work(scope, found, &work).is_continue()
            && self.status.previous.is_none()
        {
            self.ready();
        }
        self.note_uses();
        self.begin_interruptions(&due, actual);
        self.prepare_rollbacks(&due, actual);
        Continue(self.send_update(scope, id, due))
    }

    fn require_ownership(&mut self, scope: &Scope, found: &ResourceMeta) -> Flow {
        let id = &found.id;
        if self.status.unclaimed {
            return if self.is_read_only() { Continue(()) } else { Break(self.bind_existing(scope, found)?) };
        }
        match self.claim(found) {
            Claim::Ours => Continue(()),
            Claim::Stranger if self.within_window() && !self.is_still_ready() => {
                Break(self.poll(Reason::NotVisibleYet, format!("{id} does not show this object's tags yet")))
            }
            Claim::Stranger if !self.has_our_owner_tag(found) => Break(self.adopt_namesake(scope, found)?),
            // A lagging read can show the resource that had the name before.
            Claim::Stranger if self.within_window() => Break(Step::Wait(Requeue::Poll)),
            // The original is gone, and a create that was given up on has taken its name.
            Claim::Stranger if found.binding() == Binding::Unbound => {
                Break(self.bind_existing(scope, found)?)
            }
            // The read that began the import was from before the resource was released.
            Claim::Elsewhere
                if found.binding() == Binding::Released
                    && self.status.pending(Operation::Import).is_some() =>
            {
                Break(self.bind_existing(scope, found)?)
            }
            Claim::Stranger | Claim::Elsewhere => {
                let (owner, cluster) = (found.tag(ownership::OWNER), found.tag(ownership::CLUSTER));
                let message = format!(
                    "{id} has since been bound by another object ({} in a cluster named {}); \
                     this one will neither change nor delete it",
                    owner.unwrap_or("?"),
                    cluster.unwrap_or("?")
                );
                Break(self.stall(Reason::OwnedElsewhere, message))
            }
        }
    }

    fn note_identity(&mut self, found: &ResourceMeta) {
        self.status.arn = found.arn.clone();
        // S3 moves a bucket's creation date on some edits, so it is kept up to date.
        if found.fingerprint.is_some() {
            self.status.fingerprint = found.fingerprint.clone();
        }
        if self.is_bound_to_us(found) && self.status.pending(Operation::Import).is_some() {
            self.status.pending_operation = None;
            self.status.bound_at = Some(self.input.now.wall);
        }
    }

    fn scan(&mut self, scope: &Scope, found: &ResourceMeta) -> Flow<Work> {
        let mut changes = self.compare(scope, found)?;
        let withheld = self.arrange_handovers(&mut changes)?;
        let fixed_edits = changes.iter().filter(|change| change.fixed && change.cause == Cause::Edit);
        let mut unchangeable: Vec<String> = fixed_edits.map(describe_edit).collect();
        let region = self.wanted_region()?;
        if region != scope.region {
            unchangeable.push(format!("region from {} to {region}", scope.region));
        }
        let fits = self.has_no_misfit(&Scope { region, ..scope.clone() });
        let mut work = Work { changes, unchangeable, admitted: self.admit() && fits, withheld };
        self.withhold_grants(found, &mut work);
        self.withhold_dependent_edits(&work.changes, &mut work.withheld);
        Continue(work)
    }

    /// An edit that gives access waits until every limit is in place, or in the same write.
    fn withhold_grants(&self, found: &ResourceMeta, work: &mut Work) {
        let grants = Vec::from_iter(work.changes.iter().filter(|it| it.widens && it.cause == Cause::Edit));
        if grants.is_empty() {
            return;
        }
        let missing = self.missing_limits(&work.changes, |change| {
            self.is_due(change, found, work) || self.input.memory.is_lagging(&found.id, &change.path)
        });
        for grant in grants.into_iter().filter(|grant| !missing.is_empty() && !grant.imposed) {
            let why = format!("{} waits until {} is in place", grant.path, some_of(&missing));
            work.withheld.insert(grant.path.clone(), why);
        }
    }

    fn replace_if_asked(&mut self, scope: &Scope, found: &ResourceMeta, work: &Work) -> Flow {
        // A pending delete here is the previous resource's, which is seen through first.
        let is_importing = self.status.pending(Operation::Import).is_some();
        let is_free = work.admitted && !self.is_read_only() && !is_importing;
        if work.unchangeable.is_empty() || !is_free {
            return Continue(());
        }
        let step = match self.status.stage() {
            // Nothing refers to the new resource yet, so it is the one to give up.
            Some(Stage::InUse) => self.go_back(),
            None if self.common()?.replace_policy.is_none_or(|policy| policy == ReplacePolicy::Never) => {
                return Continue(());
            }
            // Drift is put right first, as the replacement may be held up for long.
            _ if work.changes.iter().any(|change| self.is_due(change, found, work)) => return Continue(()),
            Some(_) => return self.retire_previous(scope),
            None => self.begin_replacement(scope, found, &work.unchangeable)?,
        };
        Break(step)
    }

    fn is_due(&self, change: &Change, found: &ResourceMeta, work: &Work) -> bool {
        if change.fixed || self.is_read_only() || self.input.memory.is_lagging(&found.id, &change.path) {
            return false;
        }
        if change.kept || work.withheld.contains_key(&change.path) || self.was_refused(change) {
            return false;
        }
        let only_tags = found.life == Life::Starting || self.status.pending(Operation::Import).is_some();
        if only_tags && top_level(&change.path) != TAGS {
            return false;
        }
        // What an Account imposes comes first, whatever the object says about when to write.
        if work.changes.iter().any(|change| change.imposed) && !ownership::is_own_path(&change.path) {
            return change.imposed;
        }
        match change.cause {
            Cause::Drift => self.corrects_drift() && !self.input.memory.is_contested(&change.path),
            // Other edits may be meant for the resource that is to replace this one.
            Cause::Edit => {
                ownership::is_own_path(&change.path)
                    || self.status.resume.contains_key(&change.path)
                    || (work.admitted && work.unchangeable.is_empty())
            }
        }
    }

    pub fn corrects_drift(&self) -> bool {
        (self.management() == Management::Enforce || self.is_asked_to_fix()) && self.held_until().is_none()
    }

    /// Continues only if the resource is usable and has all that the spec asks for.
    fn await_work(&mut self, scope: &Scope, found: &ResourceMeta, work: &Work) -> Flow {
        self.refuse_misfits(scope)?;
        self.await_dependencies()?;
        let mismatched =
            work.changes.iter().filter(|change| change.fixed && self.management() == Management::Enforce);
        let unchangeable = match &work.unchangeable[..] {
            [] => mismatched.filter(|_| !self.is_read_only()).map(describe_edit).collect(),
            edits => edits.to_vec(),
        };
        if !unchangeable.is_empty() {
            let replaces = self.common()?.replace_policy.is_some_and(|policy| policy != ReplacePolicy::Never);
            let remedy = match (work.unchangeable.is_empty(), replaces) {
                (true, _) => "make the spec match the resource",
                (false, true) if !self.is_read_only() => {
                    return Break(self.poll(Reason::Replacing, "about to replace the resource".to_owned()));
                }
                (false, _) => "undo the edit, or set replacePolicy",
            };
            let message = format!("AWS cannot change {} in place; {remedy}", some_of(unchangeable));
            return Break(self.stall(Reason::ReplacementRequired, message));
        }
        if found.life == Life::Starting {
            return Break(self.poll(Reason::Starting, format!("AWS is starting {}", found.id)));
        }
        self.report_refusals(found, &work.changes)?;
        let edits = work.changes.iter().filter(|change| change.cause == Cause::Edit);
        let edits: Vec<&Change> = edits.filter(|edit| !work.withheld.contains_key(&edit.path)).collect();
        if !edits.is_empty() {
            let message = format!("applying {}", some_of(edits.iter().map(|edit| &edit.path)));
            return Break(self.poll(Reason::Updating, message));
        }
        self.await_references(scope, Purpose::Update)?;
        if !work.withheld.is_empty() {
            return Break(self.poll(Reason::Updating, some_of(work.withheld.values())));
        }
        self.status.setting_up = false;
        self.end_carry_over();
        match &found.unusable {
            Some(why) => Break(self.poll(Reason::Starting, why.clone())),
            None => Continue(()),
        }
    }

    fn rest(&mut self, scope: &Scope, found: &ResourceMeta, work: &Work) -> Flow<Step> {
        let is_settled = self.input.memory.lagging_paths(&found.id).next().is_none();
        // An observed resource does not follow its references, so what it used it may use still.
        if is_settled && (work.changes.is_empty() || !self.is_read_only()) {
            self.status.uses.clear();
        }
        self.note_uses();
        if !self.is_read_only() {
            self.retire_previous(scope)?;
        }
        self.ready();
        Continue(Step::Wait(if is_settled { Requeue::Idle } else { Requeue::Poll }))
    }

    pub fn send_update(&mut self, scope: &Scope, id: &str, changes: Vec<Change>) -> Step {
        for edit in changes.iter().filter(|change| change.cause == Cause::Edit && !change.undoes) {
            let mark = if edit.desired.is_some() { APPLYING } else { REMOVING };
            self.status.applied.insert(edit.path.clone(), mark.to_owned());
        }
        match &mut self.status.pending_operation {
            // An import stays pending until its binding tag has been seen.
            Some(import) if import.r#type == Operation::Import => {
                import.token = self.input.fresh_token.to_owned();
                import.started_at = self.input.now.wall;
            }
            _ => {
                let request: Value =
                    changes.iter().map(|change| json!([change.path, change.desired])).collect();
                self.intend(Operation::Update, &request);
            }
        }
        Step::Send(scope.clone(), Write::Update { id: id.to_owned(), changes })
    }
}
