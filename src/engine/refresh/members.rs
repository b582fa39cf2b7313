//! The objects of a kind, by the credentials and the region in which they are swept.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::{
    api::{
        KindName, Status,
        account::{self, Role},
    },
    engine::{cache::mailbox::Mailbox, context::Engine},
    plan::{Failure, Scope},
};

/// The credentials and the region of one listing.
pub type SweepScope = (Option<Role>, String);
type ByScope = BTreeMap<SweepScope, Vec<Member>>;

/// What a sweep needs of an object, as it was when the sweep began.
pub struct Member {
    pub mailbox: Arc<Mailbox>,
    pub id: String,
    pub account: Option<String>,
    pub setting_up: bool,
}

pub async fn sign_in(engine: &Engine, (role, region): SweepScope) -> Result<Scope, Failure> {
    Ok(Scope { account: engine.ports.cloud.account(role.as_ref()).await?, region, role })
}

/// This controller's objects that may use their Account, and all credentials that it may use at all.
pub fn by_scope(engine: &Engine, kind: &KindName) -> (ByScope, BTreeSet<Option<Role>>) {
    let (options, shard) = (&engine.config.options, &engine.config.shard);
    let (mut scopes, store) = (ByScope::new(), engine.store.lock());
    let accounts = store.accounts().iter().filter(|(name, _)| shard.holds_account(name));
    let mut roles: BTreeSet<Option<Role>> =
        accounts.filter_map(|(_, account)| Some(account.spec.as_ref().ok()?.role())).collect();
    let has_own_credentials = !options.require_account && !store.accounts().contains_key(account::DEFAULT);
    if has_own_credentials && shard.holds_account(account::DEFAULT) {
        scopes.entry((None, options.default_region.clone())).or_default();
        roles.insert(None);
    }
    let mailboxes = store.ours(kind);
    // Unpacking thousands takes a while, so others get the lock in between.
    drop(store);
    for mailbox in mailboxes {
        let Some((object, grant)) = engine.with_access(&mailbox) else { continue };
        let Status { id, account_id: account, region, setting_up, .. } = Arc::unwrap_or_clone(object).status;
        if let Some(region) = region {
            roles.insert(grant.terms.role());
            let members = scopes.entry((grant.terms.role(), region)).or_default();
            members.extend(id.map(|id| Member { mailbox, id, account, setting_up }));
        }
    }
    (scopes, roles)
}
