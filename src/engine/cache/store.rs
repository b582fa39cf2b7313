//! The cache of objects, and who is woken when one of them changes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    cached::Cached,
    entry::{Entry, to_be_deleted},
    foreign::Foreign,
    index::{Index, Term},
    mailbox::Mailbox,
};
use crate::{
    api::{self, Key, KindName, Object, Shard, account, is_newer},
    kinds::{Model, Registry},
    plan::{Account, Target},
};

pub struct Store {
    kinds: Registry<dyn Model>,
    shard: Shard,
    pub(super) entries: BTreeMap<Arc<Key>, Entry>,
    pub(super) foreign: Foreign,
    /// It takes in the objects that have been evicted.
    pub(super) index: Index,
    accounts: BTreeMap<String, Account>,
    /// Mailboxes that have no worker yet.
    pub(super) new: Vec<Arc<Mailbox>>,
    /// See `Watched::Unsynced`.
    pub unsynced: Vec<KindName>,
}

impl Store {
    pub fn new(kinds: Registry<dyn Model>, shard: Shard) -> Self {
        Self {
            kinds,
            shard,
            entries: BTreeMap::new(),
            foreign: Foreign::default(),
            index: Index::default(),
            accounts: BTreeMap::new(),
            new: Vec::new(),
            unsynced: Vec::new(),
        }
    }

    /// Adds a kind, or replaces it with a newer one.
    pub fn start_kind(&mut self, model: Arc<dyn Model>) {
        let kind = model.name().clone();
        self.kinds.insert(model);
        self.entries_of(&kind).for_each(|entry| entry.mailbox.neighbour_changed());
        self.wake_referrers_of_kind(&kind);
    }

    pub fn stop_kind(&mut self, kind: &KindName) {
        self.keep_only(kind, None, &BTreeSet::new());
        self.kinds.remove(kind);
        self.wake_referrers_of_kind(kind);
    }

    /// Takes in what the watch delivered.
    pub fn apply(&mut self, object: Object) {
        let (key, object) = (object.key.clone(), object.without_foreign_status());
        self.forget_evicted(&key);
        match self.mailbox(&key) {
            Some(known) if known.uid == object.uid => self.update(object),
            known => {
                if let Some(predecessor) = known {
                    self.remove(&key, &predecessor.uid);
                }
                self.wake_referrers(&key);
                self.add(object);
            }
        }
        self.evict_if_foreign(&key);
    }

    /// Takes in a version of a known object. The watch lags our own writes, so an older one is ignored.
    pub fn update(&mut self, object: Object) {
        let older =
            self.entry_of(&object).filter(|it| is_newer(&object.resource_version, &it.resource_version));
        let Some(known) = older.map(Entry::object) else { return };
        let (key, object) = (object.key.clone(), object.without_foreign_status());
        let (old, new) = (&known.status, &object.status);
        let spec_changed = known.generation != object.generation;
        let concerns_referrers = spec_changed
            || old.moved_to != new.moved_to
            || match self.kinds.get(&key.kind).map(|model| model.capabilities()) {
                Some(kind) => [false, true]
                    .into_iter()
                    .any(|newest| Target::of(&known, &kind, newest) != Target::of(&object, &kind, newest)),
                None => known.has_finalizer() != object.has_finalizer() || old.account_id != new.account_id,
            };
        let concerns_neighbours = known.holds_resource() != object.holds_resource()
            || old.account != new.account
            || old.found_by_tags != new.found_by_tags
            || (&old.follows, &old.moved_from) != (&new.follows, &new.moved_from)
            || !to_be_deleted(&known).eq(to_be_deleted(&object))
            || !old.all_uses().eq(new.all_uses());
        let Some(entry) = self.entries.get_mut(&key) else { return };
        entry.mailbox.object_changed();
        if !(spec_changed || concerns_neighbours || key.kind == account::KIND) {
            entry.is_ours = self.shard.holds(&object);
            entry.replace(&object, &mut self.index);
        } else if let Some(entry) = self.take(&key) {
            self.insert(object, entry.mailbox);
        }
        if concerns_referrers {
            self.wake_referrers(&key);
        }
    }

    pub fn remove(&mut self, key: &Key, uid: &str) {
        if self.foreign.uid_of(key) == Some(uid) {
            self.forget_evicted(key);
        } else if let Some(object) = self.get(key, uid)
            && let Some(entry) = self.take(key)
        {
            entry.mailbox.object_changed();
            let users = object.status.ids().flat_map(|id| self.interested_in(id));
            users.for_each(|user| user.mailbox.neighbour_changed());
        } else {
            return;
        }
        self.foreign.release(key);
        self.wake_referrers(key);
    }

    pub fn keep_only(&mut self, kind: &KindName, namespace: Option<&str>, uids: &BTreeSet<String>) {
        let cached = self.entries_of(kind).map(|entry| (entry.key(), entry.mailbox.uid.as_str()));
        let is_gone = |(key, uid): &(&Key, &str)| {
            namespace.is_none_or(|namespace| namespace == key.namespace) && !uids.contains(*uid)
        };
        let gone = cached.chain(self.foreign.of_kind(kind)).filter(is_gone);
        for (key, uid) in Vec::from_iter(gone.map(|(key, uid)| (key.clone(), uid.to_owned()))) {
            self.remove(&key, &uid);
        }
    }

    pub fn take_new(&mut self) -> Vec<Arc<Mailbox>> {
        std::mem::take(&mut self.new)
    }

    pub fn get(&self, key: &Key, uid: &str) -> Option<Arc<Object>> {
        self.entry_with_uid(key, uid).map(Entry::object)
    }

    /// The cache's version of an object, which may be this very one.
    pub fn latest(&self, object: &Arc<Object>) -> Option<Arc<Object>> {
        let entry = self.entry_of(object)?;
        Some(if *entry.resource_version == object.resource_version {
            Arc::clone(object)
        } else {
            entry.object()
        })
    }

    /// The cache's copy of this very version.
    pub fn copy_of(&self, object: &Object) -> Option<Cached> {
        let entry = self.entry_of(object).filter(|it| *it.resource_version == object.resource_version);
        entry.map(|entry| entry.cached.clone())
    }

    fn entry_of(&self, object: &Object) -> Option<&Entry> {
        self.entry_with_uid(&object.key, &object.uid)
    }

    fn entry_with_uid(&self, key: &Key, uid: &str) -> Option<&Entry> {
        self.entries.get(key).filter(|entry| entry.mailbox.uid == uid)
    }

    /// `None` once the mailbox is no object's. One that was evicted comes back with another.
    pub fn cached(&self, mailbox: &Mailbox) -> Option<Cached> {
        let entry = self.entries.get(&mailbox.key).filter(|entry| std::ptr::eq(&*entry.mailbox, mailbox));
        entry.map(|entry| entry.cached.clone())
    }

    pub fn entry(&self, key: &Key) -> Option<&Entry> {
        self.entries.get(key)
    }

    pub fn mailbox(&self, key: &Key) -> Option<Arc<Mailbox>> {
        self.entries.get(key).map(|entry| Arc::clone(&entry.mailbox))
    }

    pub fn forget_neighbours(&self, object: &Object) {
        if let Some(entry) = self.entry_of(object) {
            entry.mailbox.forget_neighbours();
        }
    }

    pub fn kinds(&self) -> &Registry<dyn Model> {
        &self.kinds
    }

    pub fn accounts(&self) -> &BTreeMap<String, Account> {
        &self.accounts
    }

    /// The mailboxes of this shard's objects.
    pub fn ours(&self, kind: &KindName) -> Vec<Arc<Mailbox>> {
        self.entries_of(kind).filter(|entry| entry.is_ours).map(|entry| Arc::clone(&entry.mailbox)).collect()
    }

    pub fn has_any(&self, kind: &KindName) -> bool {
        self.entries_of(kind).next().is_some()
    }

    pub fn entries_of(&self, kind: &KindName) -> impl Iterator<Item = &Entry> + use<'_> {
        let (first, kind) = (Key { kind: kind.clone(), ..Key::default() }, kind.clone());
        let onwards = self.entries.range::<Key, _>(first..);
        onwards.take_while(move |(key, _)| key.kind == kind).map(|(_, entry)| entry)
    }

    /// Evicted objects too.
    pub fn keys_with(&self, term: &Term<'_>) -> impl Iterator<Item = &Key> + use<'_> {
        self.index.get(term)
    }

    pub fn entries_with(&self, term: &Term<'_>) -> impl Iterator<Item = &Entry> + use<'_> {
        self.index.get(term).filter_map(|key| self.entries.get(key))
    }

    /// The other objects that refer to this one.
    pub fn referrers<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = &'a Entry> {
        self.entries_with(&Term::Names(key)).filter(move |referrer| referrer.key() != key)
    }

    /// The objects that use a resource with this ID, or name it in `adopt`.
    pub fn interested_in(&self, id: &str) -> impl Iterator<Item = &Entry> + use<'_> {
        self.entries_with(&Term::Uses(id))
    }

    pub(super) fn add(&mut self, object: Object) {
        let mailbox = Arc::new(Mailbox::new(object.key.clone(), object.uid.clone()));
        self.new.push(Arc::clone(&mailbox));
        self.insert(object, mailbox);
    }

    fn insert(&mut self, object: Object, mailbox: Arc<Mailbox>) {
        if object.key.kind == account::KIND {
            let spec = api::parse_spec(&object.spec.unpack()).map(Arc::new);
            let open = object.has_finalizer() && !object.deleting;
            self.accounts.insert(object.key.name.clone(), Account { spec, open });
        }
        let model = self.kinds.get(&object.key.kind).map(|model| &**model);
        let mut entry = Entry::new(&object, model, mailbox, self.shard.holds(&object));
        entry.reindex(&object, &mut self.index);
        // A delete that waits for a user is to be a handover now.
        if let Some(id) = entry.asks_to_adopt() {
            self.wake_leaving(id);
        }
        self.wake_predecessor(&entry);
        self.entries.insert(Arc::clone(&entry.mailbox.key), entry);
    }

    /// Takes an entry out, and wakes whatever may have been waiting for it to go or move.
    fn take(&mut self, key: &Key) -> Option<Entry> {
        let mut entry = self.entries.remove(key)?;
        if key.kind == account::KIND {
            self.accounts.remove(&key.name);
        }
        self.index.remove(&entry.mailbox.key, std::mem::take(&mut entry.postings));
        entry.interests(&entry.object()).for_each(|id| self.wake_leaving(id));
        let is_waiting = |parent: &&Entry| {
            parent.cached.in_work().is_some_and(|it| it.deleting || it.status.previous.is_some())
        };
        let parents = entry.neighbours.iter().filter_map(|neighbour| self.entries.get(neighbour));
        parents.filter(is_waiting).for_each(|parent| parent.mailbox.neighbour_changed());
        self.wake_predecessor(&entry);
        Some(entry)
    }

    fn wake_predecessor(&self, mover: &Entry) {
        if let Some(old) = mover.moved_from().and_then(|old| self.entries.get(&old)) {
            old.mailbox.neighbour_changed();
        }
    }

    fn wake_leaving(&self, id: &str) {
        self.entries_with(&Term::Deletes(id)).for_each(|entry| entry.mailbox.neighbour_changed());
    }

    fn wake_referrers_of_kind(&self, kind: &KindName) {
        let names_one = |entry: &&Entry| entry.neighbours.iter().any(|neighbour| neighbour.kind == *kind);
        self.entries.values().filter(names_one).for_each(|entry| entry.mailbox.neighbour_changed());
    }

    fn wake_referrers(&self, key: &Key) {
        self.referrers(key).for_each(|entry| entry.mailbox.neighbour_changed());
    }
}
