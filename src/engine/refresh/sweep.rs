//! The refresh: one listing per kind, account and region, handed out to the objects as hints.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::{
    sync::Mutex,
    time::{MissedTickBehavior, interval},
};

use super::{
    access::{self, AccessRounds},
    members::{self, Member, SweepScope, sign_in},
    orphans::Orphans,
    schedule::Schedule,
};
use crate::{
    api::{KindName, ownership},
    engine::{
        cache::snapshot::Snapshot,
        context::Engine,
        ports::{CallContext, Priority},
    },
    kinds::{PackedObserved, Scan},
    plan::{Failure, ResourceMeta},
};

/// After this many failed sweeps in a row, each object reads for itself and shows what it meets.
const FAILURES_BEFORE_TELLING: u32 = 3;

/// What is kept for one account and region. Each part stays locked while its work is under way.
#[derive(Default)]
struct Site {
    sweep: Arc<Mutex<SweepState>>,
    access: Arc<Mutex<AccessRounds>>,
}

#[derive(Default)]
struct SweepState {
    failures: u32,
    orphans: Orphans,
}

/// Each site is swept on its own, so a slow one only misses its own turns.
pub async fn run(engine: Arc<Engine>, kind: KindName, mut schedule: Schedule) {
    let sweeps = async {
        // A site is kept after its last object has gone, since orphans may yet turn up there.
        let mut sites: BTreeMap<SweepScope, Site> = BTreeMap::new();
        let mut running = FuturesUnordered::new();
        let mut ticks = interval(engine.config.refresh_interval);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                Some(()) = running.next() => continue,
                _ = ticks.tick() => {}
            }
            let (mut objects, roles) = members::by_scope(&engine, &kind);
            objects.keys().for_each(|scope| _ = sites.entry(scope.clone()).or_default());
            sites.retain(|(role, _), site| roles.contains(role) || site.is_busy());
            let is_due = schedule.is_due(engine.store.lock().has_any(&kind));
            for (scope, site) in sites.iter().filter(|((role, _), _)| roles.contains(role)) {
                let objects = objects.remove(scope).unwrap_or_default();
                running.extend(site.begin_access_round(&engine, &kind, scope, &objects));
                running.extend(site.begin_sweep(&engine, &kind, scope, objects, is_due));
            }
        }
    };
    engine.stopping.run_until_cancelled(sweeps).await;
}

impl Site {
    fn is_busy(&self) -> bool {
        self.sweep.try_lock().is_err() || self.access.try_lock().is_err()
    }

    fn begin_access_round<'a>(
        &self,
        engine: &'a Engine,
        kind: &'a KindName,
        scope: &SweepScope,
        objects: &[Member],
    ) -> Option<BoxFuture<'a, ()>> {
        let rounds = Arc::clone(&self.access).try_lock_owned().ok();
        let mut rounds = rounds.filter(|_| access::is_needed(engine, kind, objects))?;
        let (scope, mailboxes) =
            (scope.clone(), Vec::from_iter(objects.iter().map(|it| Arc::clone(&it.mailbox))));
        Some(async move { rounds.run(engine, kind, scope, &mailboxes).await }.boxed())
    }

    fn begin_sweep<'a>(
        &self,
        engine: &'a Engine,
        kind: &'a KindName,
        scope: &SweepScope,
        objects: Vec<Member>,
        is_due: bool,
    ) -> Option<BoxFuture<'a, ()>> {
        let state = Arc::clone(&self.sweep).try_lock_owned().ok();
        let (mut state, scope) = (state.filter(|it| is_due || it.orphans.has_suspects())?, scope.clone());
        Some(async move { state.sweep(engine, kind, scope, &objects).await }.boxed())
    }
}

impl SweepState {
    async fn sweep(&mut self, engine: &Engine, kind: &KindName, scope_key: SweepScope, objects: &[Member]) {
        let swept = async {
            let scope = sign_in(engine, scope_key.clone()).await?;
            let is_here = |object: &&Member| object.account.as_ref() == Some(&scope.account);
            let (here, elsewhere): (Vec<_>, Vec<_>) = objects.iter().partition(is_here);
            elsewhere.iter().for_each(|object| object.mailbox.refresh(Snapshot::default()));
            let at = CallContext { kind, scope: &scope, priority: Priority::Upkeep, send_by: None };
            self.list_and_deliver(engine, at, &here).await
        };
        match swept.await {
            Ok(()) => self.failures = 0,
            Err(failure) => {
                tracing::warn!(%kind, region = scope_key.1, %failure, "a refresh failed");
                self.failures = self.failures.saturating_add(1);
                if self.failures.is_multiple_of(FAILURES_BEFORE_TELLING) {
                    objects.iter().for_each(|object| object.mailbox.refresh(Snapshot::default()));
                }
            }
        }
    }

    async fn list_and_deliver(
        &mut self,
        engine: &Engine,
        at: CallContext<'_>,
        objects: &[&Member],
    ) -> Result<(), Failure> {
        let cloud = &engine.ports.cloud;
        let kind = engine.store.lock().kinds().get(at.kind).map(|model| model.capabilities());
        if let Some(kind) = kind.filter(|kind| kind.lists_rarely) {
            objects.iter().for_each(|object| object.mailbox.refresh(Snapshot::default()));
            if kind.ownership.has_tags() {
                let strays = self.orphans.search_slowly(engine, at).await;
                deliver_strays(objects, strays);
            }
            return Ok(());
        }
        let tagged = match cloud.scan(at, &[(ownership::CLUSTER, &engine.config.options.cluster)]).await? {
            Scan::Resources(tagged) => tagged,
            Scan::Names(names) => {
                objects.iter().for_each(|object| object.mailbox.refresh(Snapshot::default()));
                self.orphans.search_names(engine, at, names).await;
                return Ok(());
            }
            Scan::Impossible(_) => Vec::new(),
        };
        let strays = strays(&tagged, objects)?;
        self.orphans.report(engine, at, strays.iter()).await;

        let ids = BTreeSet::from_iter(objects.iter().map(|object| object.id.as_str()));
        let bound = tagged.into_iter().filter_map(|listed| Some((*ids.get(listed.id())?, listed)));
        let mut by_id = BTreeMap::from_iter(bound);
        let missed =
            Vec::from_iter(ids.iter().filter(|&id| !by_id.contains_key(id)).map(|&id| id.to_owned()));
        for read in cloud.read(at, &missed).await? {
            if let Some(&id) = ids.get(read.meta.id.as_str()) {
                by_id.insert(id, read.pack()?);
            }
        }

        let mut others = by_owner(strays);
        for object in objects {
            let bound = by_id.remove(object.id.as_str());
            let others = others.remove(&ownership::owner(&object.mailbox.key)).unwrap_or_default();
            object.mailbox.refresh(Snapshot { bound, others: Some(others), saw_setup: object.setting_up });
        }
        Ok(())
    }
}

/// All that is not the resource of the object that its owner tag names. The rest need not be unpacked.
fn strays(tagged: &[PackedObserved], objects: &[&Member]) -> Result<Vec<ResourceMeta>, Failure> {
    let bound = objects.iter().map(|object| (ownership::owner(&object.mailbox.key), object.id.as_str()));
    let bound = BTreeMap::from_iter(bound);
    let is_stray = |it: &&PackedObserved| it.owner().and_then(|owner| bound.get(owner)) != Some(&it.id());
    tagged.iter().filter(is_stray).map(|listed| Ok(listed.clone().unpack()?.meta)).collect()
}

fn by_owner(strays: Vec<ResourceMeta>) -> BTreeMap<String, Vec<ResourceMeta>> {
    let mut all: BTreeMap<String, Vec<ResourceMeta>> = BTreeMap::new();
    for found in strays {
        all.entry(found.tag(ownership::OWNER).unwrap_or_default().to_owned()).or_default().push(found);
    }
    all
}

/// Tells each object of the other resources that have turned up with its owner tag.
fn deliver_strays(objects: &[&Member], strays: Vec<ResourceMeta>) {
    if strays.is_empty() {
        return;
    }
    let mut strays = by_owner(strays);
    for object in objects {
        if let Some(others) = strays.remove(&ownership::owner(&object.mailbox.key)) {
            object.mailbox.refresh(Snapshot { others: Some(others), ..Snapshot::default() });
        }
    }
}
