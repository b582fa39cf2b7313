//! The comparison of a spec with what AWS has, path by path.

pub mod fields;
pub mod ignore;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use self::fields::{Field, Fields, Handling, hash, split_entry};

pub type Applied = BTreeMap<String, String>;

/// In `applied`: a write was announced for this path, and its value has not been seen yet.
pub const APPLYING: &str = "applying";
/// In `applied`: this entry is to go, and has not been seen gone yet.
pub const REMOVING: &str = "removing";
/// In `applied`: this list has been managed whole, so an extra entry is drift.
const WHOLE_LIST: &str = "list";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The spec moved.
    Edit,
    /// The resource moved.
    Drift,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: String,
    /// `None` removes an entry.
    pub desired: Option<Value>,
    pub actual: Option<Value>,
    pub cause: Cause,
    pub fixed: bool,
    pub secret: bool,
    pub imposed: bool,
    pub interrupts: Option<&'static str>,
    pub handling: Handling,
    /// Whether it may give more access: it sets a grant, or lifts a limit.
    pub widens: bool,
    /// Whether it may give less: it replaces or removes a grant, or sets a limit.
    pub narrows: bool,
    /// Whether it is drift that is only reported.
    pub kept: bool,
    /// Whether it puts back a value from before a refused change.
    pub undoes: bool,
    /// For an exclusive entry: the resource whose object has let go of it.
    pub released_by: Option<String>,
}

impl Change {
    pub fn new(path: &str, desired: Option<&Field>, actual: Option<&Field>, cause: Cause) -> Self {
        let either = || desired.into_iter().chain(actual);
        let [grants, granted] = [desired, actual].map(|side| side.is_some_and(|field| field.grants));
        let [limits, limited] = [desired, actual].map(|side| side.is_some_and(|field| field.limits));
        Self {
            path: path.to_owned(),
            desired: desired.map(|field| field.value.clone()),
            actual: actual.map(|field| field.value.clone()),
            cause,
            fixed: either().any(|field| field.fixed),
            secret: either().any(|field| field.secret),
            imposed: desired.is_some_and(|field| field.imposed),
            interrupts: desired.and_then(|field| field.interrupts),
            handling: either().next().map(|field| field.handling).unwrap_or_default(),
            widens: grants || (limited && !limits),
            narrows: granted || limits,
            kept: false,
            undoes: false,
            released_by: None,
        }
    }

    /// The value to set, if that is text.
    pub fn text(&self) -> Option<&str> {
        self.desired.as_ref()?.as_str()
    }

    /// The key, if this changes an entry of a list or map.
    pub fn key(&self) -> Option<&str> {
        split_entry(&self.path).map(|(_, key)| key)
    }
}

/// A resource's settings as they were read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Actual {
    pub fields: Fields,
    /// Paths that AWS no longer says enough about. They count as right until the spec moves.
    pub unverifiable: BTreeSet<String>,
    /// What would keep a replacement from existing beside this resource.
    pub conflict: Option<String>,
    /// The top-level fields that a replacement could take over. Only a read of everything fills it.
    pub portable: Map<String, Value>,
    /// A field that a replacement would lose, as it cannot be taken over.
    pub unportable: Option<&'static str>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Diff {
    pub changes: Vec<Change>,
    /// `applied` as it should be after this read.
    pub applied: Applied,
    /// Fields that were managed and have left the spec.
    pub released: Vec<String>,
}

pub fn diff(desired: &Fields, actual: &Actual, applied: &Applied) -> Diff {
    let mut diff = Diff { applied: applied.clone(), ..Diff::default() };
    diff.compare_wanted(desired, actual);
    diff.drop_unwanted(desired, &actual.fields, applied);
    for list in &desired.lists {
        diff.remove_extra_entries(list, desired, &actual.fields, applied);
    }
    diff
}

/// `applied` for a resource that is taken to be as the spec says, so that any difference is drift.
pub fn assume_applied(desired: &Fields) -> Applied {
    let values = desired.values.iter().filter(|(_, field)| field.is_resolved());
    let lists = desired.lists.iter().map(|list| (list.clone(), WHOLE_LIST.to_owned()));
    values.map(|(path, field)| (path.clone(), hash(&field.value))).chain(lists).collect()
}

impl Diff {
    fn compare_wanted(&mut self, desired: &Fields, actual: &Actual) {
        for (path, wanted) in desired.values.iter().filter(|(_, field)| field.is_resolved()) {
            let wanted_hash = hash(&wanted.value);
            let last = self.applied.get(path);
            let unmoved = last == Some(&wanted_hash);
            let taken_on_trust =
                actual.unverifiable.contains(path) && (unmoved || last.is_none_or(|last| last == APPLYING));
            let present = actual.fields.values.get(path);
            if taken_on_trust || present.is_some_and(|field| field.value == wanted.value) {
                self.applied.insert(path.clone(), wanted_hash);
            } else {
                let cause = if unmoved && !wanted.imposed { Cause::Drift } else { Cause::Edit };
                self.changes.push(Change::new(path, Some(wanted), present, cause));
            }
        }
    }

    fn drop_unwanted(&mut self, desired: &Fields, actual: &Fields, applied: &Applied) {
        let is_wanted = |path: &str| desired.values.contains_key(path) || desired.lists.contains(path);
        for path in applied.keys().filter(|path| !is_wanted(path)) {
            match (split_entry(path), actual.values.get(path)) {
                (None, _) => self.released.push(path.clone()),
                // Removed along with the list's other extra entries.
                (Some((list, _)), Some(_)) if desired.lists.contains(list) => continue,
                (Some((map, _)), Some(present)) if !applied.contains_key(map) => {
                    self.changes.push(Change::new(path, None, Some(present), Cause::Edit));
                    continue;
                }
                (Some(_), _) => {}
            }
            self.applied.remove(path);
        }
    }

    fn remove_extra_entries(&mut self, list: &str, desired: &Fields, actual: &Fields, applied: &Applied) {
        let in_list = |path: &str| split_entry(path).is_some_and(|(name, _)| name == list);
        // An entry that names a resource may be the very one whose reference is still unresolved.
        let unresolved = desired.values.iter().any(|(path, field)| in_list(path) && !field.is_resolved());
        for (path, present) in actual.values.iter().filter(|(path, _)| in_list(path)) {
            if desired.values.contains_key(path) || (unresolved && !present.refs.is_empty()) {
                continue;
            }
            let is_edit = applied.contains_key(path) || !applied.contains_key(list);
            if is_edit {
                self.applied.entry(path.clone()).or_insert_with(|| REMOVING.to_owned());
            }
            let cause = if is_edit { Cause::Edit } else { Cause::Drift };
            self.changes.push(Change::new(path, None, Some(present), cause));
        }
        self.applied.insert(list.to_owned(), WHOLE_LIST.to_owned());
    }
}
