//! The cache of objects, and who is woken when one of them changes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::worker::Mailbox;
use crate::{
    api::{Key, Object},
    kinds::Model,
    plan::{Mention, Reference, Target},
};

struct Entry {
    object: Arc<Object>,
    mentions: Vec<Mention>,
    mailbox: Arc<Mailbox>,
}

pub(super) struct Store {
    models: BTreeMap<&'static str, &'static dyn Model>,
    entries: BTreeMap<Key, Entry>,
    /// For each object, existing or not, those that mention it.
    referrers: BTreeMap<Key, BTreeSet<Key>>,
    /// Mailboxes that have no worker yet.
    new: Vec<Arc<Mailbox>>,
}

impl Store {
    pub fn new(kinds: &[&'static dyn Model]) -> Self {
        Self {
            models: kinds.iter().map(|&model| (model.info().name, model)).collect(),
            entries: BTreeMap::new(),
            referrers: BTreeMap::new(),
            new: Vec::new(),
        }
    }

    /// Takes in what the watch delivered.
    pub fn apply(&mut self, object: Object) {
        match self.entries.get(&object.key).map(|entry| Arc::clone(&entry.object)) {
            Some(known) if known.uid == object.uid => self.update(object),
            known => {
                if let Some(predecessor) = known {
                    self.remove(&predecessor.key, &predecessor.uid);
                }
                let mailbox = Arc::new(Mailbox::new(object.key.clone(), object.uid.clone()));
                self.new.push(Arc::clone(&mailbox));
                self.wake_referrers(&object.key);
                self.insert(object, mailbox);
            }
        }
    }

    /// Takes in a version of a known object. The watch lags our own writes, so an older one is ignored.
    pub fn update(&mut self, object: Object) {
        let Some(known) = self.get(&object.key, &object.uid) else { return };
        if !is_newer(&object.resource_version, &known.resource_version) {
            return;
        }
        let Some(entry) = self.entries.get_mut(&object.key) else { return };
        entry.mailbox.object_changed();
        let concerns_referrers = Target::of(&known) != Target::of(&object);
        let let_go = known.status.holds_resource() && !object.status.holds_resource();
        let key = object.key.clone();
        if known.generation == object.generation && !let_go {
            entry.object = Arc::new(object);
        } else if let Some(entry) = self.take(&key) {
            self.insert(object, entry.mailbox);
        }
        if concerns_referrers {
            self.wake_referrers(&key);
        }
    }

    pub fn remove(&mut self, key: &Key, uid: &str) {
        if self.get(key, uid).is_some()
            && let Some(entry) = self.take(key)
        {
            entry.mailbox.object_changed();
            self.wake_referrers(key);
        }
    }

    pub fn keep_only(&mut self, kind: &str, namespace: Option<&str>, uids: &BTreeSet<String>) {
        for object in self.of_kind(kind) {
            if namespace.is_none_or(|namespace| namespace == object.key.namespace)
                && !uids.contains(&object.uid)
            {
                self.remove(&object.key, &object.uid);
            }
        }
    }

    pub fn take_new(&mut self) -> Vec<Arc<Mailbox>> {
        std::mem::take(&mut self.new)
    }

    pub fn get(&self, key: &Key, uid: &str) -> Option<Arc<Object>> {
        self.entries.get(key).map(|entry| Arc::clone(&entry.object)).filter(|object| object.uid == uid)
    }

    pub fn mailbox(&self, key: &Key) -> Option<Arc<Mailbox>> {
        self.entries.get(key).map(|entry| Arc::clone(&entry.mailbox))
    }

    pub fn of_kind(&self, kind: &str) -> Vec<Arc<Object>> {
        let entries = self.entries.values().filter(|entry| entry.object.key.kind == kind);
        entries.map(|entry| Arc::clone(&entry.object)).collect()
    }

    pub fn references(&self, key: &Key) -> Vec<Reference> {
        let mentions = self.entries.get(key).into_iter().flat_map(|entry| &entry.mentions);
        let target =
            |mention| self.entries.get(&mentioned(key, mention)).map(|entry| Target::of(&entry.object));
        mentions.map(|mention| Reference { mention: mention.clone(), target: target(mention) }).collect()
    }

    /// The objects whose resources have to go before this one's can.
    pub fn dependants(&self, key: &Key) -> Vec<Key> {
        let referrers = self.referrers.get(key).into_iter().flatten();
        let depends = |entry: &&Entry| {
            let mut ordering = entry.mentions.iter().filter(|mention| mention.at_create);
            entry.object.status.holds_resource()
                && ordering.any(|mention| mentioned(&entry.object.key, mention) == *key)
        };
        let entries = referrers.filter_map(|referrer| self.entries.get(referrer)).filter(depends);
        entries.map(|entry| entry.object.key.clone()).collect()
    }

    fn insert(&mut self, object: Object, mailbox: Arc<Mailbox>) {
        let model = self.models.get(object.key.kind);
        let mentions = model.and_then(|model| model.mentions(&object.spec).ok()).unwrap_or_default();
        for mention in &mentions {
            self.referrers.entry(mentioned(&object.key, mention)).or_default().insert(object.key.clone());
        }
        self.entries.insert(object.key.clone(), Entry { object: Arc::new(object), mentions, mailbox });
    }

    /// Takes an entry out, and wakes whatever may have been waiting for it to go.
    fn take(&mut self, key: &Key) -> Option<Entry> {
        let entry = self.entries.remove(key)?;
        for target in entry.mentions.iter().map(|mention| mentioned(key, mention)) {
            if let Some(referrers) = self.referrers.get_mut(&target) {
                referrers.remove(key);
                if referrers.is_empty() {
                    self.referrers.remove(&target);
                }
            }
            if let Some(parent) = self.entries.get(&target).filter(|parent| parent.object.deleting) {
                parent.mailbox.neighbour_changed();
            }
        }
        Some(entry)
    }

    fn wake_referrers(&self, key: &Key) {
        let referrers = self.referrers.get(key).into_iter().flatten().filter(|&referrer| referrer != key);
        for entry in referrers.filter_map(|referrer| self.entries.get(referrer)) {
            entry.mailbox.neighbour_changed();
        }
    }
}

fn mentioned(from: &Key, mention: &Mention) -> Key {
    Key { kind: mention.kind, namespace: from.namespace.clone(), name: mention.name.clone() }
}

/// Resource versions are decimal numbers that grow. A wrong guess costs a conflict, never safety.
fn is_newer(candidate: &str, known: &str) -> bool {
    (candidate.len(), candidate) > (known.len(), known)
}
