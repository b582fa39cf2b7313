//! How the cached objects stand to each other.

use std::collections::{BTreeMap, VecDeque};

use super::store::{Entry, Store};
use crate::{
    api::{Key, Management, Object, account, ownership},
    kinds::Resolved,
    plan::{
        self, Dependant, Grant, Options, Peer, RefKind, Reference, Refusal, ResolvedRef, Target,
        diff::fields::top_level,
    },
};

impl Store {
    /// `None` when the spec is too broken to say which Account it means.
    pub fn access(&self, options: &Options, key: &Key) -> Option<Result<Grant, Refusal>> {
        let entry = self.entry(key).filter(|entry| entry.common.is_ok())?;
        Some(plan::choose_credentials(options, &entry.object, |name| self.accounts().get(name)))
    }

    pub fn references(&self, key: &Key) -> Vec<ResolvedRef> {
        let Some(entry) = self.entry(key) else { return Vec::new() };
        let target = |reference: &Reference| {
            // Groups that name each other and are replaced together must name each other's new selves.
            let newest = !reference.at_create && entry.object.status.previous.is_some();
            let kind = self.kinds().get(&reference.kind)?.capabilities();
            Some(Target::of(&self.follow(key, reference)?.object, &kind, newest))
        };
        entry
            .references
            .iter()
            .map(|reference| ResolvedRef {
                reference: reference.clone(),
                target: target(reference),
                kind_exists: self.kinds().get(&reference.kind).is_some()
                    || self.kinds().leaves_out(&reference.kind),
            })
            .collect()
    }

    /// The object that a mention names, if the referrer may see it.
    fn follow(&self, from: &Key, reference: &Reference) -> Option<&Entry> {
        self.entry(&reference.key(from)).filter(|target| {
            target.object.key.namespace == from.namespace
                || target.common.as_ref().is_ok_and(|common| common.is_shared_with(&from.namespace))
        })
    }

    /// The objects with a resource that refer to this one.
    pub fn dependants(&self, object: &Object) -> Vec<Dependant> {
        let dependant = |entry: &Entry| {
            let Object { key, status, deleting, .. } = &*entry.object;
            // A `dependsOn` counts only if the object is shared with the one that names it.
            let counts = |reference: &&Reference| {
                reference.key(key) == object.key
                    && (reference.needs != RefKind::Ready || self.follow(key, reference).is_some())
            };
            Dependant {
                key: key.clone(),
                deleting: *deleting,
                in_cycle: *deleting && !self.cycle(key).is_empty(),
                references: entry.references.iter().filter(counts).cloned().collect(),
                uses: status.all_uses().cloned().collect(),
            }
        };
        self.referrers(&object.key).filter(|entry| entry.object.holds_resource()).map(dependant).collect()
    }

    /// The shortest ring of objects that wait for each other, starting with this one; empty if none.
    pub fn cycle(&self, start: &Key) -> Vec<Key> {
        let mut reached_from: BTreeMap<&Key, &Key> = BTreeMap::new();
        let mut queue = VecDeque::from_iter(self.entry(start));
        while let Some(entry) = queue.pop_front() {
            let key = &entry.object.key;
            let waits = entry.references.iter().filter(|reference| reference.at_create);
            for next in waits.filter_map(|reference| self.follow(key, reference)) {
                if next.object.key == *start {
                    let back = std::iter::successors(Some(key), |key| reached_from.get(key).copied());
                    return back.cloned().collect::<Vec<_>>().into_iter().rev().collect();
                }
                reached_from.entry(&next.object.key).or_insert_with(|| {
                    queue.push_back(next);
                    key
                });
            }
        }
        Vec::new()
    }

    /// Another object that has claimed this ID, or that this owner tag names.
    pub fn other_owner(
        &self,
        adopter: &Key,
        account: Option<&String>,
        id: &str,
        owner: Option<&str>,
    ) -> Option<Key> {
        let objects = self.of_kind(&adopter.kind);
        let mut others = objects.iter().filter(|other| other.key != *adopter && !other.status.unclaimed);
        let has_claimed = |other: &Object| {
            other.status.account_id.as_ref() == account && other.status.ids().any(|held| held == id)
        };
        others
            .find(|other| has_claimed(other) || Some(ownership::owner(&other.key).as_str()) == owner)
            .map(|other| other.key.clone())
    }

    /// The other objects of this kind and Account that hold these exclusive entries or, if any is
    /// `leaving` the object, may want them.
    pub fn peers(&self, object: &Object, paths: &[String], leaving: bool) -> Vec<Peer> {
        let is_concerned = |other: &Object| {
            other.key != object.key
                && other.named_account().unwrap_or(account::DEFAULT)
                    == object.named_account().unwrap_or(account::DEFAULT)
                && ((leaving && !other.deleting)
                    || paths.iter().any(|path| other.status.applied.contains_key(path)))
        };
        let others = self.entries_of(&object.key.kind).filter(|entry| is_concerned(&entry.object));
        others.filter_map(|entry| self.peer(entry, paths)).collect()
    }

    /// `None` for an object that writes nothing, or whose spec cannot be used.
    fn peer(&self, entry: &Entry, paths: &[String]) -> Option<Peer> {
        let (object, common) = (&entry.object, entry.common.as_ref().ok()?);
        if common.suspend || common.management == Some(Management::Observe) {
            return None;
        }
        let known = Resolved { references: &self.references(&object.key), ..Resolved::default() };
        let (_, fields) = self.kinds().get(&object.key.kind)?.resolve(&object.spec.unpack(), &known).ok()?;
        let wants = |path: &String| !object.deleting && fields.values.contains_key(path);
        // An entry that is not resolved yet may be this very one.
        let is_settled = |list: &str| {
            fields.lists.contains(list)
                && fields.values.iter().all(|(path, field)| top_level(path) != list || field.is_resolved())
        };
        let releases = |path: &String| {
            object.status.applied.contains_key(path)
                && !wants(path)
                && (object.deleting || is_settled(top_level(path)))
        };
        Some(Peer {
            key: object.key.clone(),
            id: object.status.id.clone(),
            wants: paths.iter().filter(|path| wants(path)).cloned().collect(),
            releases: paths.iter().filter(|path| releases(path)).cloned().collect(),
        })
    }

    /// The objects that keep an Account from being deleted: those with a resource made through it.
    pub fn users_of_account(&self, name: &str) -> Vec<Key> {
        let key = account::key(name);
        let uses =
            |object: &&Object| object.holds_resource() && object.status.account.as_deref() == Some(name);
        self.referrers(&key)
            .map(|entry| &*entry.object)
            .filter(uses)
            .map(|object| object.key.clone())
            .collect()
    }
}
