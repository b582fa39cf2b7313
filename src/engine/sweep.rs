//! The refresh: one listing per kind, account and region, handed out to the objects as hints.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::future::join_all;
use tokio::time::{MissedTickBehavior, interval};

use super::{Engine, orphans::Orphans, ports::Place, reconcile::Turn};
use crate::{
    api::{Object, Status, ownership},
    kinds::{Listed, Model, Survey},
    plan::{Failure, Found, Scope},
};

/// After this many failed sweeps in a row, each object reads for itself and shows what it meets.
const FAILURES_BEFORE_TELLING: u32 = 3;

/// What a sweep saw of one object's resources. The default says only that it is time to look.
#[derive(Default)]
pub(super) struct Hint {
    bound: Option<Listed>,
    owned: Option<Vec<Found>>,
}

impl Hint {
    pub fn fill(self, turn: &mut Turn, status: &Status) {
        // The object may have been bound to another resource since the sweep began.
        if self.bound.as_ref().is_some_and(|listed| Some(&listed.found.id) == status.id.as_ref()) {
            turn.saw(self.bound);
        }
        turn.seen.owned = self.owned;
    }

    pub fn shows_others(&self, status: &Status) -> bool {
        let is_other = |found: &Found| found.is_alive() && Some(&found.id) != status.id.as_ref();
        !status.duplicates.is_empty() || self.owned.iter().flatten().any(is_other)
    }
}

/// What is kept from one sweep of an account and region to the next.
#[derive(Default)]
struct Region {
    failures: u32,
    orphans: Orphans,
}

pub(super) async fn run(engine: Arc<Engine>, model: &'static dyn Model) {
    let sweeps = async {
        let mut regions = BTreeMap::new();
        let mut ticks = interval(engine.config.refresh_interval);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            sweep_kind(&engine, model.info().name, &mut regions).await;
        }
    };
    engine.stopping.run_until_cancelled(sweeps).await;
}

/// A region stays in `regions` after its last object has gone, since orphans may yet turn up there.
async fn sweep_kind(engine: &Engine, kind: &'static str, regions: &mut BTreeMap<Scope, Region>) {
    let account = engine.ports.cloud.account().await.ok();
    if let Some(account) = account.clone() {
        regions.entry(Scope { account, region: engine.config.settings.default_region.clone() }).or_default();
    }
    let mut bound: BTreeMap<Scope, Vec<Arc<Object>>> = BTreeMap::new();
    let objects = engine.store.lock().of_kind(kind);
    for object in objects {
        let Status { account_id: Some(pinned), region: Some(region), id, .. } = &object.status else {
            continue;
        };
        let scope = Scope { account: pinned.clone(), region: region.clone() };
        if account.as_ref() != Some(pinned) {
            deliver(engine, &object, Hint::default());
            continue;
        }
        regions.entry(scope.clone()).or_default();
        if id.is_some() {
            bound.entry(scope).or_default().push(object);
        }
    }
    let reachable = regions.iter_mut().filter(|(scope, _)| Some(&scope.account) == account.as_ref());
    join_all(reachable.map(|(scope, region)| {
        let objects = bound.get(scope).map_or(&[][..], Vec::as_slice);
        region.sweep(engine, Place { kind, scope, budgeted: false }, objects)
    }))
    .await;
}

impl Region {
    async fn sweep(&mut self, engine: &Engine, at: Place<'_>, objects: &[Arc<Object>]) {
        match self.list_and_deliver(engine, at, objects).await {
            Ok(()) => self.failures = 0,
            Err(failure) => {
                tracing::warn!(kind = at.kind, region = at.scope.region, %failure, "a refresh failed");
                self.failures = self.failures.saturating_add(1);
                if self.failures.is_multiple_of(FAILURES_BEFORE_TELLING) {
                    objects.iter().for_each(|object| deliver(engine, object, Hint::default()));
                }
            }
        }
    }

    async fn list_and_deliver(
        &mut self,
        engine: &Engine,
        at: Place<'_>,
        objects: &[Arc<Object>],
    ) -> Result<(), Failure> {
        let cloud = &engine.ports.cloud;
        let tagged = match cloud.survey(at, &engine.config.settings.cluster).await? {
            Survey::Resources(tagged) => tagged,
            Survey::Names(names) => {
                objects.iter().for_each(|object| deliver(engine, object, Hint::default()));
                self.orphans.search_names(engine, at, names).await;
                return Ok(());
            }
        };
        let mut by_owner: BTreeMap<String, Vec<Found>> = BTreeMap::new();
        for Listed { found, .. } in &tagged {
            by_owner
                .entry(found.tag(ownership::OWNER).unwrap_or_default().to_owned())
                .or_default()
                .push(found.clone());
        }
        self.orphans.report(engine, at, by_owner.values().flatten()).await;

        let mut by_id: BTreeMap<String, Listed> =
            tagged.into_iter().map(|listed| (listed.found.id.clone(), listed)).collect();
        let ids: BTreeSet<&String> = objects.iter().filter_map(|object| object.status.id.as_ref()).collect();
        let missed: Vec<String> = ids.into_iter().filter(|&id| !by_id.contains_key(id)).cloned().collect();
        by_id.extend(
            cloud.read(at, &missed).await?.into_iter().map(|listed| (listed.found.id.clone(), listed)),
        );

        for object in objects {
            let bound = object.status.id.as_ref().and_then(|id| by_id.remove(id));
            let owned = by_owner.remove(&ownership::owner(&object.key)).unwrap_or_default();
            deliver(engine, object, Hint { bound, owned: Some(owned) });
        }
        Ok(())
    }
}

fn deliver(engine: &Engine, object: &Object, hint: Hint) {
    if let Some(mailbox) = engine.store.lock().mailbox(&object.key) {
        mailbox.refresh(hint);
    }
}
