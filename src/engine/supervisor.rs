//! Feeds the cache from the watch, and starts a task for each object and each sweep.

use std::sync::Arc;

use futures::{Stream, StreamExt};
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{
    cache::store::Store,
    context::{Config, Engine, Ports},
    ports::Watched,
    refresh::{events, sweep},
    worker,
};
use crate::{
    api,
    kinds::{Model, Registry},
};

/// Runs the controller until `stopping` is cancelled and the calls in flight have been recorded.
/// Dropping the future stops it at once, as a crash would.
pub async fn run(
    config: Config,
    ports: Ports,
    kinds: Registry<dyn Model>,
    mut watch: impl Stream<Item = Watched> + Unpin,
    stopping: CancellationToken,
) {
    let engine =
        Arc::new(Engine::new(config, ports, Arc::new(Mutex::new(Store::new(kinds.clone()))), stopping));

    // Acting on part of the cluster could delete a parent whose children are not loaded yet.
    let mut synced = false;
    let mut tasks = JoinSet::new();
    while let Some(Some(event)) = engine.stopping.run_until_cancelled(watch.next()).await {
        match event {
            Watched::Applied(object) => engine.store.lock().apply(*object),
            Watched::Deleted { key, uid } => engine.store.lock().remove(&key, &uid),
            Watched::Listed { kind, namespace, uids } => {
                engine.store.lock().keep_only(&kind, namespace.as_deref(), &uids)
            }
            Watched::Synced if synced => {}
            Watched::Synced => {
                synced = true;
                engine.ports.metrics.follow(&engine.store, &engine.config.shard, &engine.ports.host);
                tracing::info!("watching");
                for (position, model) in kinds.iter().enumerate() {
                    let schedule = sweep::Schedule::new(position, kinds.iter().len());
                    tasks.spawn(sweep::run(Arc::clone(&engine), model.name().clone(), schedule));
                }
                if let Some(queue) = &engine.ports.queue {
                    tasks.spawn(events::run(Arc::clone(&engine), Arc::clone(queue)));
                }
            }
        }
        if synced {
            for mailbox in engine.store.lock().take_new() {
                match &*mailbox.key.kind {
                    api::account::KIND => tasks.spawn(worker::account::run(Arc::clone(&engine), mailbox)),
                    _ => tasks.spawn(worker::resource::run(Arc::clone(&engine), mailbox)),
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

/// A task that panicked would leave its object unmanaged in silence; a restart is safe.
fn escalate(ended: Result<(), tokio::task::JoinError>) {
    if let Some(panic) = ended.err().and_then(|error| error.try_into_panic().ok()) {
        std::panic::resume_unwind(panic);
    }
}
