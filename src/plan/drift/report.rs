//! Showing drift: in status while it lasts, and in Events when it comes and goes.

use std::time::Duration;

use serde_json::Value;

use crate::{
    api::{ConditionStatus, ConditionType, Difference, LastDrift},
    plan::{
        diff::{
            Applied, Cause, Change,
            fields::{hash, top_level},
        },
        input::memory::{Actor, CONTEST_CORRECTIONS, CONTEST_PERIOD},
        outcome::{
            step::Event,
            verdict::{Reason, shorten, some_of},
        },
        planner::Planner,
    },
};

const MAX_DIFFERENCES: usize = 20;
const MAX_VALUE: usize = 256;
/// The path under which the loss of the whole resource is shown.
const RESOURCE: &str = "resource";

impl Planner<'_> {
    /// `applied` is what this read leaves it as.
    pub fn record_drift(&mut self, changes: &[Change], applied: &Applied) {
        let is_corrected = |old: &&Difference| {
            // A difference also ends when the spec gives in, or lets go of the field.
            let collection = top_level(&old.path);
            let spec_moved = [old.path.as_str(), collection]
                .iter()
                .any(|&path| applied.get(path) != self.status.applied.get(path));
            !spec_moved && changes.iter().all(|change| change.path != old.path)
        };
        let corrected: Vec<String> =
            self.status.drift.iter().filter(is_corrected).map(describe_correction).collect();
        if !corrected.is_empty() {
            self.events.push(Event::normal("DriftCorrected", some_of(corrected)));
        }
        let drift = changes.iter().filter(|change| change.cause == Cause::Drift);
        self.show_drift(drift.take(MAX_DIFFERENCES).map(difference).collect());
    }

    pub fn show_drift(&mut self, drift: Vec<Difference>) {
        let now = self.input.now.wall;
        let new: Vec<&Difference> =
            drift.iter().filter(|difference| !self.status.drift.contains(difference)).collect();
        if !new.is_empty() {
            let actor = self.input.memory.actor.as_ref().map(|actor| actor.actor.clone());
            let by = actor.as_ref().map(|actor| format!("; changed by {actor}")).unwrap_or_default();
            self.events
                .push(Event::warning("DriftDetected", some_of(new.into_iter().map(describe_drift)) + &by));
            let ongoing = self.status.last_drift.as_ref().filter(|last| last.corrected_at.is_none());
            let detected_at = ongoing.map_or(now, |last| last.detected_at);
            self.status.last_drift =
                Some(LastDrift { detected_at, corrected_at: None, actor, changes: drift.clone() });
        }
        self.attribute_earlier_drift();
        if let Some(last) = self.status.last_drift.as_mut().filter(|_| drift.is_empty()) {
            last.corrected_at.get_or_insert(now);
        }
        self.status.drift = drift;
        self.set_drifted();
    }

    /// A sweep can find a change before the event about it arrives.
    fn attribute_earlier_drift(&mut self) {
        let Some(Actor { actor, acted_at: Some(acted_at) }) = &self.input.memory.actor else { return };
        let Some(last) = self.status.last_drift.as_mut().filter(|last| last.actor.is_none()) else { return };
        let found_after = Duration::try_from(last.detected_at.duration_since(*acted_at));
        if found_after.is_ok_and(|after| after < self.input.options.window) {
            last.actor = Some(actor.clone());
            let note = format!("{}; changed by {actor}", some_of(last.changes.iter().map(describe_drift)));
            self.events.push(Event::normal("DriftAttributed", note));
        }
    }

    fn set_drifted(&mut self) {
        let drift = &self.status.drift;
        let (status, reason, summary) = match &drift[..] {
            [] => (
                ConditionStatus::False,
                Reason::InSync,
                "nothing has been changed outside Stayput".to_owned(),
            ),
            _ => (ConditionStatus::True, Reason::DriftDetected, some_of(drift.iter().map(describe_drift))),
        };
        let paths = drift.iter().map(|difference| &difference.path);
        let contested: Vec<&String> = paths.filter(|path| self.input.memory.is_contested(path)).collect();
        let (reason, message) = match self.held_until() {
            Some(until) => (Reason::Held, format!("correction is held until {until:.0}; {summary}")),
            None if contested.is_empty() => (reason, summary),
            None => {
                let (paths, minutes) = (some_of(contested), CONTEST_PERIOD.as_secs() / 60);
                let message = format!(
                    "{paths} was corrected {CONTEST_CORRECTIONS} times in {minutes} minutes, and is left alone for \
                     {minutes} more; stop what is changing it, or list it in ignoreFields"
                );
                (Reason::Contested, message)
            }
        };
        if self.conditions().set(ConditionType::Drifted, status, reason, &message)
            && reason == Reason::Contested
        {
            self.events.push(Event::warning("Contested", message));
        }
    }
}

pub fn missing_resource(id: &str) -> Difference {
    Difference { path: RESOURCE.to_owned(), desired: Some(id.to_owned()), actual: None }
}

fn difference(change: &Change) -> Difference {
    let show = |value: &Value| match value {
        _ if change.secret => format!("sha256:{}", hash(value)),
        Value::String(text) => shorten(text, MAX_VALUE),
        other => shorten(&other.to_string(), MAX_VALUE),
    };
    Difference {
        path: change.path.clone(),
        desired: change.desired.as_ref().map(show),
        actual: change.actual.as_ref().map(show),
    }
}

pub fn describe_edit(change: &Change) -> String {
    let Difference { path, desired, actual } = difference(change);
    let or_none = |value: Option<String>| value.unwrap_or_else(|| "none".to_owned());
    format!("{path} from {} to {}", or_none(actual), or_none(desired))
}

fn describe_drift(Difference { path, desired, actual }: &Difference) -> String {
    match (desired, actual) {
        (Some(id), None) if path == RESOURCE => format!("{id} was deleted"),
        (Some(desired), Some(actual)) => format!("{path} is {actual:?}, not {desired:?}"),
        (Some(_), None) => format!("{path} is missing"),
        (None, _) => format!("{path} was added"),
    }
}

fn describe_correction(Difference { path, desired, actual }: &Difference) -> String {
    match (desired, actual) {
        (Some(id), None) if path == RESOURCE => format!("replaced the deleted {id}"),
        (Some(desired), Some(actual)) => format!("set {path} back from {actual:?} to {desired:?}"),
        (Some(_), None) => format!("restored {path}"),
        (None, _) => format!("removed {path}"),
    }
}
