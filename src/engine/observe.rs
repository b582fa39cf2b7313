//! The reads that the planner asks for.

use super::{
    ports::Place,
    reconcile::{Reconciler, Turn},
};
use crate::{
    api::ownership,
    kinds::Listed,
    plan::{Failure, FailureClass, Lookup, Scope, Wanted},
};

impl Reconciler<'_> {
    pub(super) async fn look(&mut self, turn: &mut Turn, lookup: Lookup) -> Result<(), Failure> {
        let cloud = &self.engine.ports.cloud;
        match lookup {
            Lookup::Account => turn.seen.account = Some(cloud.account().await?),
            Lookup::Bound(scope, id) => {
                let listed = cloud.read(self.place(turn, &scope), &[id]).await?.pop();
                turn.saw(listed);
            }
            Lookup::Settings(scope) => {
                let read = cloud.inspect(self.place(turn, &scope), turn.listed()?, &turn.wanted()?.spec);
                let (listed, actual) = read.await?;
                // A sweep's listing may be older than our last write.
                if !turn.routine {
                    self.memory.note_read(&actual.fields);
                }
                turn.saw(Some(listed));
                turn.seen.settings = Some(actual);
            }
            Lookup::Owned(scope, names) => {
                let owner = ownership::owner(&self.object.key);
                let owned = cloud.find(self.place(turn, &scope), &owner, &names).await?;
                turn.seen.owned = Some(owned.into_iter().map(|listed| listed.found).collect());
            }
            Lookup::Request(scope) => {
                turn.seen.request =
                    Some(cloud.prepare(self.place(turn, &scope), &turn.wanted()?.spec).await?);
            }
        }
        Ok(())
    }

    pub(super) fn place<'s>(&self, turn: &Turn, scope: &'s Scope) -> Place<'s> {
        Place { kind: self.object.key.kind, scope, budgeted: turn.routine }
    }
}

impl Turn {
    pub(super) fn saw(&mut self, listed: Option<Listed>) {
        self.seen.bound = listed.as_ref().map(|listed| listed.found.clone());
        self.seen.misses += u8::from(listed.is_none());
        self.listed = listed;
    }

    pub(super) fn wanted(&self) -> Result<&Wanted, Failure> {
        self.resolved.wanted.as_ref().map_err(|why| Failure::new(FailureClass::Rejected, why))
    }

    pub(super) fn listed(&self) -> Result<&Listed, Failure> {
        self.listed.as_ref().ok_or_else(|| Failure::new(FailureClass::Busy, "the resource has not been read"))
    }
}
