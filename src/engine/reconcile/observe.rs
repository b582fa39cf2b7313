//! The reads that the planner asks for.

use std::{collections::BTreeSet, time::Duration};

use serde_json::Value;

use super::{Pass, Reconciler, parts};
use crate::{
    api::{Key, Tags, ownership},
    engine::{
        cache::{index::Term, store::Store},
        ports::{CallContext, ClusterError, Priority},
    },
    kinds::{Observed, OwnerQuery, PackedObserved, Proposal, Scan},
    plan::{Desired, Failure, FailureClass, Holders, Life, Lookup, ResourceMeta, Scope, StoredRequest},
};

impl<'a> Reconciler<'a> {
    pub async fn read(&mut self, pass: &mut Pass, lookup: Lookup) -> Result<(), Failure> {
        let cloud = &self.engine.ports.cloud;
        match lookup {
            Lookup::Account(role) => {
                let account = cloud.account(role.as_ref()).await;
                pass.observations.sign_in_failed = account.is_err();
                pass.observations.account = Some(account?);
            }
            Lookup::Resource(scope, id) => {
                let listed = cloud.read(self.call_context(&scope), std::slice::from_ref(&id)).await?.pop();
                self.memory.note_presence(&id, listed.is_some(), &self.object.status, pass.now.uptime);
                match listed {
                    Some(listed) => pass.saw(listed),
                    None => pass.observations.reads.entry(id).or_default().misses += 1,
                }
            }
            Lookup::Attributes(scope, id) => {
                let read = cloud.inspect(self.call_context(&scope), pass.listed(&id)?, &pass.desired()?.spec);
                let (listed, actual) = read.await?;
                // A sweep's listing may be older than our last write, and what is starting may yet fail.
                if self.priority != Priority::Routine && listed.meta.life != Life::Starting {
                    self.memory.lag.note_read(&id, &actual);
                }
                pass.saw(listed);
                pass.observations.reads.entry(id).or_default().attributes = Some(actual);
            }
            Lookup::AllAttributes(scope, id) => {
                let desired = pass.desired().map_or(&Value::Null, |desired| &desired.spec);
                let actual = cloud.inspect_all(self.call_context(&scope), pass.listed(&id)?, desired).await?;
                pass.observations.reads.entry(id).or_default().all_attributes = Some(actual);
            }
            Lookup::Peers { paths, leaving } => {
                pass.observations.peers = Some(self.engine.store.lock().peers(&self.object, &paths, leaving));
            }
            Lookup::Traffic(scope, id, changes) => {
                let wanted = pass.desired().map_or(&Value::Null, |desired| &desired.spec);
                let write = Proposal { present: pass.listed(&id)?, wanted, changes: changes.as_deref() };
                // One that comes to rest during the read has changed what the read shows.
                let before = self.engine.store.lock().unsettled();
                let traffic = cloud.traffic(self.call_context(&scope), write).await;
                pass.observations
                    .unsettled
                    .extend(before.into_iter().chain(self.engine.store.lock().unsettled()));
                pass.observations.traffic.insert(id, traffic);
            }
            Lookup::Heir(scope, id) => {
                let store = self.engine.store.lock();
                let heir = store
                    .heir(&self.engine.config.options, &self.object.key, &scope, &id)
                    .or_else(|| parts::heir(&store, &*self.model, &self.object, &pass.resolved.references));
                pass.observations.heirs.insert(id, heir);
            }
            Lookup::WasRetained(uid) => {
                pass.observations.was_retained = Some(self.engine.ports.cluster.was_retained(&uid).await?);
            }
            Lookup::Definition => {
                pass.observations.kind_is_leaving =
                    Some(self.engine.ports.cluster.kind_is_leaving(&self.object.key).await?);
            }
            Lookup::Owned(scope, names) => {
                pass.observations.owned = Some(self.owned(pass, &scope, &self.object.key, &names).await?);
            }
            Lookup::FormerlyOwned(scope, old, names) => {
                pass.observations.formerly_owned = Some(self.owned(pass, &scope, &old, &names).await?);
            }
            Lookup::Tagged(scope, tags) => pass.observations.tagged = Some(self.tagged(&scope, &tags).await?),
            Lookup::Parts(paths) => {
                let (object, options) = (&self.object, &self.engine.config.options);
                let claimed = self.engine.with_foreign(
                    |store| parts::unbound(store, object).map(|(_, part)| part.key().clone()).collect(),
                    |store| parts::claimed(store, options, object, &paths),
                );
                pass.observations.parts.extend(claimed.await.map_err(unfetched)?);
            }
            Lookup::CreateInput(scope) => {
                pass.observations.create_input =
                    Some(cloud.prepare(self.call_context(&scope), &pass.desired()?.spec).await?);
            }
            Lookup::OtherOwner { id, owner } => {
                pass.observations.other_owner = Some(self.other_owner(pass, &id, owner).await?)
            }
            Lookup::Holders(scope, ids) => {
                let key = &self.object.key;
                let terms = Vec::from_iter(ids.iter().map(|id| Term::holds(&key.kind, id)));
                let Holders { by_id, any_is_creating } =
                    self.search_cache(&terms, |store| store.holders(key, &scope, &ids)).await?;
                pass.observations.holders.by_id.extend(by_id);
                pass.observations.holders.any_is_creating = any_is_creating;
            }
            Lookup::Outputs(from) => {
                let state = self.engine.ports.cluster.read_outputs(&self.object, &from).await?;
                pass.observations.outputs.insert(from, state);
            }
            Lookup::Request(scope, request) => {
                pass.observations.failure = self.poll(pass, &scope, &request).await?;
                pass.observations.polled = true;
            }
        }
        Ok(())
    }

    async fn owned(
        &self,
        pass: &Pass,
        scope: &Scope,
        by: &Key,
        names: &[String],
    ) -> Result<Vec<ResourceMeta>, Failure> {
        // The spec may have moved since the create that is being looked for.
        let sent = StoredRequest::of(&self.object.status).map(|request| request.spec);
        let spec = sent.as_ref().or(pass.desired().ok().map(|it| &it.spec)).unwrap_or(&Value::Null);
        let max_age = if *by == self.object.key { self.tolerable_age(pass) } else { Duration::ZERO };
        let query = OwnerQuery { owner: &ownership::owner(by), names, spec, max_age };
        let owned = self.engine.ports.cloud.find(self.call_context(scope), query).await?;
        Ok(owned.into_iter().map(|listed| listed.meta).collect())
    }

    /// How old a listing may be for this object's search. What an earlier object has left was there before this one came.
    fn tolerable_age(&self, pass: &Pass) -> Duration {
        // Anybody may have taken a chosen name since, and some creates would overwrite its holder.
        let has_own_name = pass.desired().is_ok_and(|it| it.name.is_none() || it.name_is_default)
            && pass.resolved.common.as_ref().is_ok_and(|it| it.moved_from.is_none());
        if !has_own_name || self.object.open_refresh().is_some() {
            return Duration::ZERO;
        }
        self.memory.blank_for(pass.now.uptime).min(self.engine.config.options.window)
    }

    /// One resource that cannot be read fails the search, since it may be a second match.
    async fn tagged(&self, scope: &Scope, tags: &Tags) -> Result<Vec<String>, Failure> {
        let (cloud, at) = (&self.engine.ports.cloud, self.call_context(scope));
        let tags = Vec::from_iter(tags.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        let all = match cloud.scan(at, &tags).await? {
            Scan::Resources(listed) => {
                listed.into_iter().map(PackedObserved::unpack).collect::<Result<_, _>>()?
            }
            Scan::Names(names) => cloud.read(at, &names).await?,
            Scan::Impossible(why) => {
                return Err(Failure::new(
                    FailureClass::Rejected,
                    format!("spec.adopt.tags: {why}; give the id"),
                ));
            }
        };
        let matches =
            all.into_iter().map(|it| it.meta).filter(|it| it.is_alive() && !it.foreign && it.has_tags(&tags));
        Ok(BTreeSet::from_iter(matches.map(|it| it.id)).into_iter().collect())
    }

    async fn other_owner(
        &self,
        pass: &Pass,
        id: &str,
        owner: Option<String>,
    ) -> Result<Option<String>, Failure> {
        let (key, account) = (&self.object.key, pass.observations.account.as_ref());
        let terms =
            Vec::from_iter(owner.as_deref().map(Term::Owns).into_iter().chain([Term::holds(&key.kind, id)]));
        let cached =
            self.search_cache(&terms, |store| store.other_owner(key, account, id, owner.as_deref())).await?;
        // An owner in a namespace that is not watched may well be alive.
        let unseen = || owner.filter(|owner| self.engine.watched_owner(&key.kind, owner).is_none());
        Ok(cached.map(|other_owner| other_owner.to_string()).or_else(unseen))
    }

    /// Reads the cache once it holds every object with one of these terms.
    async fn search_cache<T>(&self, terms: &[Term<'_>], read: impl Fn(&Store) -> T) -> Result<T, Failure> {
        let concerned =
            |store: &Store| terms.iter().flat_map(|term| store.keys_with(term)).cloned().collect();
        self.engine.with_foreign(concerned, read).await.map_err(unfetched)
    }

    pub fn call_context<'s>(&self, scope: &'s Scope) -> CallContext<'s>
    where
        'a: 's,
    {
        CallContext { kind: self.model.name(), scope, priority: self.priority, send_by: None }
    }
}

fn unfetched(error: ClusterError) -> Failure {
    Failure::new(FailureClass::Busy, format!("cannot read another shard's object: {error}"))
}

impl Pass {
    pub fn saw(&mut self, listed: Observed) {
        let id = listed.meta.id.clone();
        self.observations.reads.entry(id.clone()).or_default().meta = Some(listed.meta.clone());
        self.listed.insert(id, listed);
    }

    pub fn desired(&self) -> Result<&Desired, Failure> {
        self.resolved.desired.as_ref().map_err(|why| Failure::new(FailureClass::Rejected, why))
    }

    pub fn listed(&self, id: &str) -> Result<&Observed, Failure> {
        self.listed.get(id).ok_or_else(|| Failure::new(FailureClass::Busy, format!("{id} has not been read")))
    }
}
