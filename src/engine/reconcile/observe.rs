//! The reads that the planner asks for.

use serde_json::Value;

use super::{Reconciler, Turn};
use crate::{
    api::ownership,
    engine::ports::{Errand, Place},
    kinds::Listed,
    plan::{Failure, FailureClass, Life, Lookup, Scope, Wanted},
};

impl Reconciler<'_> {
    pub async fn look(&mut self, turn: &mut Turn, lookup: Lookup) -> Result<(), Failure> {
        let cloud = &self.engine.ports.cloud;
        match lookup {
            Lookup::Account(role) => {
                let account = cloud.account(role.as_ref()).await;
                turn.seen.sign_in_failed = account.is_err();
                turn.seen.account = Some(account?);
            }
            Lookup::Resource(scope, id) => {
                match cloud.read(self.place(&scope), std::slice::from_ref(&id)).await?.pop() {
                    Some(listed) => turn.saw(listed),
                    None => turn.seen.reads.entry(id).or_default().misses += 1,
                }
            }
            Lookup::Settings(scope, id) => {
                let read = cloud.inspect(self.place(&scope), turn.listed(&id)?, &turn.wanted()?.spec);
                let (listed, actual) = read.await?;
                // A sweep's listing may be older than our last write, and what is starting may yet fail.
                if self.errand != Errand::Routine && listed.found.life != Life::Starting {
                    self.memory.note_read(&id, &actual.fields);
                }
                turn.saw(listed);
                turn.seen.reads.entry(id).or_default().settings = Some(actual);
            }
            Lookup::AllSettings(scope, id) => {
                let wanted = turn.wanted().map_or(&Value::Null, |wanted| &wanted.spec);
                let actual = cloud.inspect_all(self.place(&scope), turn.listed(&id)?, wanted).await?;
                turn.seen.reads.entry(id).or_default().all_settings = Some(actual);
            }
            Lookup::Peers { paths, leaving } => {
                turn.seen.peers = Some(self.engine.store.lock().peers(&self.object, &paths, leaving));
            }
            Lookup::Definition => {
                turn.seen.kind_is_leaving =
                    Some(self.engine.ports.cluster.kind_is_leaving(&self.object.key).await?);
            }
            Lookup::Owned(scope, names) => {
                let owner = ownership::owner(&self.object.key);
                let owned = cloud.find(self.place(&scope), &owner, &names).await?;
                turn.seen.owned = Some(owned.into_iter().map(|listed| listed.found).collect());
            }
            Lookup::Request(scope) => {
                turn.seen.request = Some(cloud.prepare(self.place(&scope), &turn.wanted()?.spec).await?);
            }
            Lookup::Rival { id, owner } => turn.seen.rival = Some(self.rival(turn, &id, owner)),
            Lookup::ConfigMap(name) => {
                let config_map = self.engine.ports.cluster.read_outputs(&self.object, &name).await?;
                turn.seen.config_maps.insert(name, config_map);
            }
        }
        Ok(())
    }

    fn rival(&self, turn: &Turn, id: &str, owner: Option<String>) -> Option<String> {
        let key = &self.object.key;
        let cached = self.engine.store.lock().rival(key, turn.seen.account.as_ref(), id, owner.as_deref());
        // An owner in a namespace that is not watched may well be alive.
        let unseen = || owner.filter(|owner| self.engine.watched_owner(key.kind, owner).is_none());
        cached.map(|rival| rival.to_string()).or_else(unseen)
    }

    pub fn place<'s>(&self, scope: &'s Scope) -> Place<'s> {
        Place { kind: self.object.key.kind, scope, errand: self.errand, send_by: None }
    }
}

impl Turn {
    pub fn saw(&mut self, listed: Listed) {
        let id = listed.found.id.clone();
        self.seen.reads.entry(id.clone()).or_default().found = Some(listed.found.clone());
        self.listed.insert(id, listed);
    }

    pub fn wanted(&self) -> Result<&Wanted, Failure> {
        self.resolved.wanted.as_ref().map_err(|why| Failure::new(FailureClass::Rejected, why))
    }

    pub fn listed(&self, id: &str) -> Result<&Listed, Failure> {
        self.listed.get(id).ok_or_else(|| Failure::new(FailureClass::Busy, format!("{id} has not been read")))
    }
}
