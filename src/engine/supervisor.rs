//! Feeds the cache from the watch, and starts a task for each object and each sweep.

use std::{collections::BTreeMap, sync::Arc};

use futures::{Stream, StreamExt};
use parking_lot::Mutex;
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::sync::CancellationToken;

use super::{
    cache::{entry::Entry, store::Store},
    context::{Config, Engine, Ports},
    ports::Watched,
    refresh::{events, schedule::Schedule, sweep},
    worker,
};
use crate::{
    api::{self, KindName, Object, is_newer},
    kinds::{Model, Registry},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ended {
    Stopped,
    /// The cluster has gone back in time. Run the controller again, with a new watch.
    Restored,
}

/// Runs the controller until `stopping` is cancelled and the calls in flight have been recorded.
/// Dropping the future stops it at once, as a crash would.
pub async fn run(
    config: Config,
    ports: Ports,
    kinds: Registry<dyn Model>,
    watch: impl Stream<Item = Watched> + Unpin,
    stopping: CancellationToken,
) -> Ended {
    let store = Arc::new(Mutex::new(Store::new(kinds, config.shard.clone())));
    let engine = Arc::new(Engine::new(config, ports, store, stopping));
    // A restore ends all tasks as a crash does, which is known to be safe.
    match engine.restored.run_until_cancelled(supervise(&engine, watch)).await {
        Some(()) => Ended::Stopped,
        None => Ended::Restored,
    }
}

async fn supervise(engine: &Arc<Engine>, mut watch: impl Stream<Item = Watched> + Unpin) {
    // Acting on part of the cluster could delete a parent whose children are not loaded yet.
    let mut synced = false;
    let (mut tasks, mut sweeps) = (JoinSet::new(), BTreeMap::new());
    while let Some(Some(event)) = engine.stopping.run_until_cancelled(watch.next()).await {
        let changes_kinds = matches!(event, Watched::Synced | Watched::Started(_) | Watched::Stopped(_));
        if matches!(event, Watched::Synced) && !std::mem::replace(&mut synced, true) {
            start_refresh(engine, &mut tasks);
        }
        take_in(engine, event).await;
        if synced && changes_kinds {
            adjust_sweeps(engine, &mut tasks, &mut sweeps);
        }
        if synced {
            let new = engine.store.lock().take_new();
            for mailbox in new {
                match &*mailbox.key.kind {
                    api::account::KIND => tasks.spawn(worker::account::run(Arc::clone(engine), mailbox)),
                    _ => tasks.spawn(worker::resource::run(Arc::clone(engine), mailbox)),
                };
            }
        }
        while let Some(ended) = tasks.try_join_next() {
            escalate(ended);
        }
    }
    engine.stopping.cancel();
    while let Some(ended) = tasks.join_next().await {
        escalate(ended);
    }
}

async fn take_in(engine: &Engine, event: Watched) {
    let health = &engine.ports.health;
    match event {
        Watched::Applied(object) => engine.store.lock().apply(*object),
        Watched::Relisted(object) => {
            if is_set_back(engine, &object).await {
                engine.note_restore();
            }
            engine.store.lock().apply(*object);
        }
        Watched::Deleted { key, uid } => engine.store.lock().remove(&key, &uid),
        Watched::Listed { kind, namespace, uids } => {
            engine.store.lock().keep_only(&kind, namespace.as_deref(), &uids);
        }
        Watched::Watching { kind, namespace } => health.note_watch(&kind, namespace.as_deref(), None),
        Watched::Failed { kind, namespace, error, is_gone, .. } => {
            let is_here = |entry: &Entry| namespace.as_ref().is_none_or(|it| *it == entry.key().namespace);
            // A CRD or a namespace that has been deleted with all of its objects is no problem.
            let matters = !is_gone || engine.store.lock().entries_of(&kind).any(is_here);
            health.note_watch(&kind, namespace.as_deref(), matters.then_some(error));
        }
        Watched::Started(model) => engine.store.lock().start_kind(model),
        Watched::Stopped(kind) => {
            engine.store.lock().stop_kind(&kind);
            health.forget_watches(&kind);
            engine.ports.metrics.forget_kinds();
        }
        Watched::Unusable { crd, error } => health.note_broken_watch(&crd, &error),
        Watched::Unsynced(kinds) => engine.store.lock().unsynced = kinds,
        Watched::Restored => engine.note_restore(),
        Watched::Synced => {}
    }
}

/// Whether the cluster holds an older version of a listed object than the cache does.
async fn is_set_back(engine: &Engine, listed: &Object) -> bool {
    let cached = engine.store.lock().get(&listed.key, &listed.uid);
    let Some(cached) = cached.filter(|it| is_newer(&it.resource_version, &listed.resource_version)) else {
        return false;
    };
    // It may only be a write of ours since the listing began.
    match engine.ports.cluster.get(&listed.key).await {
        Ok(latest) => latest.is_some_and(|it| is_newer(&cached.resource_version, &it.resource_version)),
        Err(_) => true,
    }
}

fn start_refresh(engine: &Arc<Engine>, tasks: &mut JoinSet<()>) {
    engine.ports.metrics.follow(&engine.store, &engine.ports.host);
    tracing::info!("watching");
    if let Some(queue) = &engine.ports.queue {
        tasks.spawn(events::run(Arc::clone(engine), Arc::clone(queue)));
    }
}

/// Gives each kind its sweep, and ends those of the kinds that have stopped.
fn adjust_sweeps(
    engine: &Arc<Engine>,
    tasks: &mut JoinSet<()>,
    sweeps: &mut BTreeMap<KindName, AbortHandle>,
) {
    let kinds = engine.store.lock().kinds().clone();
    sweeps.extract_if(.., |kind, _| kinds.get(kind).is_none()).for_each(|(_, sweep)| sweep.abort());
    // The kinds that are listed in every sweep take their turns among themselves, however many others there are.
    let listed_often = kinds.iter().filter(|kind| !kind.capabilities().lists_rarely).count();
    for (position, model) in kinds.iter().enumerate() {
        let peers = if model.capabilities().lists_rarely { kinds.iter().len() } else { listed_often };
        let (kind, schedule) = (model.name(), Schedule::new(position, peers));
        sweeps
            .entry(kind.clone())
            .or_insert_with(|| tasks.spawn(sweep::run(Arc::clone(engine), kind.clone(), schedule)));
    }
}

/// A task that panicked would leave its object unmanaged in silence; a restart is safe.
fn escalate(ended: Result<(), tokio::task::JoinError>) {
    if let Some(panic) = ended.err().and_then(|error| error.try_into_panic().ok()) {
        std::panic::resume_unwind(panic);
    }
}
