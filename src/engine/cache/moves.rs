//! How `movedFrom` ties the cached objects together.

use super::{entry::Entry, store::Store};
use crate::{
    api::{Key, Object},
    engine::context::Config,
    plan::{Moves, Predecessor},
};

impl Entry {
    /// The object that `movedFrom` names, whether or not that has been honoured.
    pub fn moved_from(&self) -> Option<Key> {
        Some(self.common.as_ref().ok()?.moved_from.as_ref()?.key(self.key()))
    }

    fn moves_from(&self) -> Option<Key> {
        self.moved_from().filter(|old| !self.object().status.has_moved_from(old))
    }
}

impl Store {
    pub fn moves(&self, config: &Config, object: &Object) -> Moves {
        let key = &object.key;
        let from = self.entry(key).and_then(Entry::moves_from).filter(|old| old != key).map(|old| {
            let predecessor = match self.entry(&old) {
                _ if !self.may_take(config, object, &old, None) => Predecessor::Forbidden,
                Some(entry) => Predecessor::Present(entry.object()),
                None if config.watches(&old.namespace) => Predecessor::Absent,
                None => Predecessor::Unseen,
            };
            (old, predecessor)
        });
        let names_it = |other: &&Entry| other.moved_from().as_ref() == Some(key);
        let others = Vec::from_iter(self.referrers(key).filter(names_it).map(Entry::object));
        let is_entitled = |other: &&Entry| {
            let other = other.object();
            other.status.followed_uid() == Some(&object.uid)
                || self.may_take(config, &other, key, object.status.account_id.as_deref())
        };
        let (successors, refused): (Vec<&Entry>, Vec<&Entry>) =
            self.movers_from(key).filter(|it| self.is_wanted(it)).partition(is_entitled);
        Moves {
            from,
            successors: successors.into_iter().map(Entry::object).collect(),
            taken_by: others.iter().find(|it| it.has_had_uid(&object.uid)).map(|it| it.key.clone()),
            moved_away: others.into_iter().filter(|it| it.status.has_moved_from(key)).collect(),
            has_refused_successor: !refused.is_empty(),
            watches_apart: config.namespaces.len() > 1,
        }
    }

    fn movers_from<'a>(&'a self, old: &'a Key) -> impl Iterator<Item = &'a Entry> {
        self.referrers(old).filter(move |other| other.moves_from().as_ref() == Some(old))
    }

    /// A deleted object counts while it is being renamed once more.
    fn is_wanted(&self, mover: &Entry) -> bool {
        !mover.object().deleting || self.movers_from(mover.key()).any(|next| !next.object().deleting)
    }

    /// Another namespace needs the right to adopt in that AWS account, or naming an object would be enough
    /// to keep its resource from being deleted.
    fn may_take(&self, config: &Config, mover: &Object, old: &Key, account: Option<&str>) -> bool {
        let may_adopt = || {
            let Some(Ok(grant)) = self.access(&config.options, mover) else { return false };
            let accounts = grant.terms.role_account().zip(account);
            grant.terms.allow_adopt && accounts.is_none_or(|(its, theirs)| its == theirs)
        };
        mover.key.namespace == old.namespace || may_adopt()
    }
}
