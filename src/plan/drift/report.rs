//! Showing drift: in status while it lasts, and in Events when it comes and goes.

use std::time::Duration;

use serde_json::Value;

use super::hold;
use crate::{
    api::{ConditionStatus, ConditionType, Difference, EventReason, LastDrift, Reason},
    plan::{
        diff::{
            Cause, Change, Diff,
            fields::{hash, top_level},
        },
        input::{
            Input,
            contest::{CONTEST_CORRECTIONS, CONTEST_PERIOD},
            memory::Actor,
        },
        model::text::{shorten, some_of},
        outcome::draft::Draft,
    },
};

const MAX_DIFFERENCES: usize = 20;
const MAX_VALUE: usize = 256;
/// The path under which the loss of the whole resource is shown.
const RESOURCE: &str = "resource";

/// Shows the drift that a comparison has found, and tells of the drift that it no longer finds.
pub fn record(input: &Input<'_>, draft: &mut Draft, diff: &Diff, blind_spot: Option<String>) {
    let is_corrected = |old: &&Difference| {
        // A difference also ends when the spec gives in, or lets go of the field.
        let has_moved = |path: &str| diff.applied.get(path) != draft.status.applied.get(path);
        let spec_moved = has_moved(&old.path) || has_moved(top_level(&old.path));
        !spec_moved && diff.changes.iter().all(|change| change.path != old.path)
    };
    let corrected: Vec<String> =
        draft.status.drift.iter().filter(is_corrected).map(describe_correction).collect();
    if !corrected.is_empty() {
        draft.inform(EventReason::DriftCorrected, some_of(corrected));
    }
    let drift = diff.changes.iter().filter(|change| change.cause == Cause::Drift);
    show(input, draft, drift.take(MAX_DIFFERENCES).map(difference).collect(), blind_spot);
}

/// `blind_spot` says what could not be compared, so that no drift is not called in sync.
pub fn show(input: &Input<'_>, draft: &mut Draft, drift: Vec<Difference>, blind_spot: Option<String>) {
    let now = input.now.wall;
    let new: Vec<String> =
        drift.iter().filter(|it| !draft.status.drift.contains(it)).map(describe_drift).collect();
    if !new.is_empty() {
        let actor = input.memory.actor.as_ref().map(|actor| actor.name.clone());
        let by = actor.as_ref().map(|actor| format!("; changed by {actor}")).unwrap_or_default();
        draft.warn(EventReason::DriftDetected, some_of(new) + &by);
        let ongoing = draft.status.last_drift.as_ref().filter(|last| last.corrected_at.is_none());
        let detected_at = ongoing.map_or(now, |last| last.detected_at);
        draft.status.last_drift =
            Some(LastDrift { detected_at, corrected_at: None, actor, changes: drift.clone() });
    }
    attribute_earlier_drift(input, draft);
    if drift.is_empty()
        && let Some(last) = &mut draft.status.last_drift
    {
        last.corrected_at.get_or_insert(now);
    }
    draft.status.drift = drift;
    draft.compared = true;
    match blind_spot.filter(|_| draft.status.drift.is_empty()) {
        Some(why) => {
            _ = draft.conditions(input).set(
                ConditionType::Drifted,
                ConditionStatus::Unknown,
                Reason::NotCompared,
                &why,
            )
        }
        None => set_condition(input, draft),
    }
}

/// Names the actor of drift that a sweep found before the event about it arrived.
fn attribute_earlier_drift(input: &Input<'_>, draft: &mut Draft) {
    let Some(Actor { name, acted_at: Some(acted_at) }) = &input.memory.actor else { return };
    let Some(last) = draft.status.last_drift.as_mut().filter(|last| last.actor.is_none()) else { return };
    let found_after = Duration::try_from(last.detected_at.duration_since(*acted_at));
    if found_after.is_ok_and(|after| after < input.options.window) {
        last.actor = Some(name.clone());
        let note = format!("{}; changed by {name}", some_of(last.changes.iter().map(describe_drift)));
        draft.inform(EventReason::DriftAttributed, note);
    }
}

fn set_condition(input: &Input<'_>, draft: &mut Draft) {
    let drift = &draft.status.drift;
    let (status, reason, summary) = if drift.is_empty() {
        (ConditionStatus::False, Reason::InSync, "nothing has been changed outside Stayput".to_owned())
    } else {
        (ConditionStatus::True, Reason::DriftDetected, some_of(drift.iter().map(describe_drift)))
    };
    let paths = drift.iter().map(|difference| &difference.path);
    let contested: Vec<&String> = paths.filter(|path| input.memory.corrections.is_contested(path)).collect();
    let (reason, message) = match hold::until(input, &draft.status) {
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
    let is_news = draft.conditions(input).set(ConditionType::Drifted, status, reason, &message);
    if is_news && reason == Reason::Contested {
        draft.warn(reason, message);
    }
}

pub fn missing_resource(id: &str) -> Difference {
    Difference { path: RESOURCE.to_owned(), desired: Some(id.to_owned()), actual: None }
}

pub fn difference(change: &Change) -> Difference {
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
