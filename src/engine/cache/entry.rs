//! What the cache holds for one object.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use super::{
    cached::Cached,
    index::{Index, Postings, Term},
    mailbox::Mailbox,
};
use crate::{
    api::{self, CommonSpec, Key, Object, Tags, account, ownership},
    kinds::{Model, handles},
    plan::{RefKind, Reference},
};

pub struct Entry {
    pub cached: Cached,
    /// That of `cached`, so that versions are compared without parsing it.
    pub(super) resource_version: Box<str>,
    /// Without the tags, which take much room and concern no other object.
    pub common: Result<Box<CommonSpec>, String>,
    pub references: Box<[Reference]>,
    /// The objects that it refers to, its Accounts and the one that it moves from among them.
    pub(super) neighbours: Box<[Key]>,
    pub(super) postings: Postings,
    /// Whether it is this shard's to work on.
    pub is_ours: bool,
    pub mailbox: Arc<Mailbox>,
}

impl Entry {
    /// `model` is `None` for an Account.
    pub(super) fn new(
        object: &Object,
        model: Option<&dyn Model>,
        mailbox: Arc<Mailbox>,
        is_ours: bool,
    ) -> Self {
        let written = object.spec.unpack();
        let common = api::parse_spec::<CommonSpec>(&written)
            .map(|it| Box::new(CommonSpec { tags: Tags::new(), ..it.with_found_id(&object.status) }));
        let (mut references, mut neighbours) = (Vec::new(), BTreeSet::new());
        if let Some(model) = model {
            references = model.references(&written).unwrap_or_default();
            references.extend(common.iter().flat_map(|common| dependencies(common)));
            let named = object.named_account().unwrap_or(account::DEFAULT);
            let accounts = [named].into_iter().chain(object.status.account.as_deref());
            neighbours = references
                .iter()
                .map(|reference| reference.key(&object.key))
                .chain(accounts.map(account::key))
                .chain(common.iter().filter_map(|it| Some(it.moved_from.as_ref()?.key(&object.key))))
                .collect();
        }
        let (references, neighbours) = (references.into(), neighbours.into_iter().collect());
        let (cached, resource_version) = (Cached::new(object), object.resource_version.as_str().into());
        Self {
            cached,
            resource_version,
            common,
            references,
            neighbours,
            postings: Postings::default(),
            is_ours,
            mailbox,
        }
    }

    /// For a version with the same spec and neighbours.
    pub(super) fn replace(&mut self, object: &Object, index: &mut Index) {
        self.reindex(object, index);
        (self.cached, self.resource_version) = (Cached::new(object), object.resource_version.as_str().into());
    }

    pub fn key(&self) -> &Key {
        &self.mailbox.key
    }

    /// For an object at rest, this parses it.
    pub fn object(&self) -> Arc<Object> {
        self.cached.get()
    }

    /// The resource that `adopt` names, until that has been honoured and the resource claimed.
    pub fn asks_to_adopt(&self) -> Option<&String> {
        let adopt = self.common.as_ref().ok()?.adopt.as_ref()?;
        let status = &self.object().status;
        (status.unclaimed || status.adopted_id.as_ref() != Some(&adopt.id)).then_some(&adopt.id)
    }

    /// How long ago its resource was read. `None` if it has none, or is suspended.
    pub fn unread_for(&self) -> Option<Duration> {
        let is_bound = self.cached.in_work().is_none_or(|object| object.status.id.is_some());
        let is_suspended = self.common.as_ref().is_ok_and(|common| common.suspend);
        (is_bound && !is_suspended).then(|| self.mailbox.since_observed())
    }

    /// The IDs that it uses or names. Its `adopt` counts whether or not it has been honoured.
    pub(super) fn interests<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a String> {
        let adopt = self.common.iter().filter_map(|common| common.adopt.as_ref());
        object.status.all_uses().chain(adopt.map(|adopt| &adopt.id))
    }

    /// Puts it in the index as it is now.
    pub(super) fn reindex(&mut self, object: &Object, index: &mut Index) {
        index.remove(&self.mailbox.key, std::mem::take(&mut self.postings));
        let (status, owner) = (&object.status, ownership::owner(&object.key));
        let held = status.ids().chain(&status.attempted_names);
        let terms = [Term::Owns(&owner)]
            .into_iter()
            .chain(self.neighbours.iter().map(Term::Names))
            .chain(self.interests(object).map(|id| Term::Uses(id)))
            .chain(to_be_deleted(object).map(|id| Term::Deletes(id)))
            .chain(status.account.as_deref().filter(|_| object.holds_resource()).map(Term::Through))
            .chain(held.map(|id| Term::holds(&object.key.kind, id)))
            .chain(handles(status).filter(|_| self.is_ours).map(Term::goes_by));
        self.postings = index.insert(&self.mailbox.key, terms);
    }
}

fn dependencies(common: &CommonSpec) -> impl Iterator<Item = Reference> {
    common.depends_on.iter().map(|other| Reference {
        kind: other.kind.as_str().into(),
        name: other.name.clone(),
        namespace: other.namespace.clone(),
        needs: RefKind::Ready,
        output: None,
        at_create: true,
        attachment: false,
    })
}

/// The resources that an object has no more use for.
pub(super) fn to_be_deleted(object: &Object) -> impl Iterator<Item = &String> {
    let bound = if object.deleting { object.status.id.as_ref() } else { None };
    bound.into_iter().chain(object.status.previous_id())
}
