//! The one loop for all kinds: watches, sweeps, carrying out steps, status writes, the lease.

mod amazon;
mod backoff;
mod execute;
mod kubernetes;
mod lease;
mod observe;
mod orphans;
pub mod ports;
mod reconcile;
mod resolve;
mod store;
mod sweep;
mod worker;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use amazon::Amazon;
use futures::{Stream, StreamExt};
pub use kubernetes::Kubernetes;
pub use lease::Election;
use parking_lot::Mutex;
use ports::{Cloud, Cluster, Host, Watched};
use store::Store;
use tokio::{sync::Semaphore, task::JoinSet, time::Instant};
use tokio_util::sync::CancellationToken;

use crate::{
    kinds::Model,
    plan::{Now, Settings},
};

/// Routine refreshes have lanes of their own, one per kind, so that they never hold up an edit.
const REFRESH_CONCURRENCY: usize = 4;

#[derive(Clone, Debug)]
pub struct Config {
    pub settings: Settings,
    pub refresh_interval: Duration,
    /// How many objects may be reconciled at once.
    pub concurrency: usize,
    /// The namespaces being watched; empty for all.
    pub namespaces: Vec<String>,
}

#[derive(Clone)]
pub struct Ports {
    pub cluster: Arc<dyn Cluster>,
    pub cloud: Arc<dyn Cloud>,
    pub host: Arc<dyn Host>,
}

struct Engine {
    config: Config,
    ports: Ports,
    kinds: BTreeMap<&'static str, KindLane>,
    store: Mutex<Store>,
    lane: Semaphore,
    started: Instant,
    stopping: CancellationToken,
}

struct KindLane {
    model: &'static dyn Model,
    refresh: Semaphore,
}

/// Runs the controller until `stopping` is cancelled and the calls in flight have been recorded.
/// Dropping the future stops it at once, as a crash would.
pub async fn run(
    config: Config,
    ports: Ports,
    kinds: &[&'static dyn Model],
    mut watch: impl Stream<Item = Watched> + Unpin,
    stopping: CancellationToken,
) {
    let lanes = kinds
        .iter()
        .map(|&model| (model.info().name, KindLane { model, refresh: Semaphore::new(REFRESH_CONCURRENCY) }));
    let engine = Arc::new(Engine {
        lane: Semaphore::new(config.concurrency),
        config,
        ports,
        kinds: lanes.collect(),
        store: Mutex::new(Store::new(kinds)),
        started: Instant::now(),
        stopping,
    });

    // Acting on part of the cluster could delete a parent whose children are not loaded yet.
    let mut synced = false;
    let mut tasks = JoinSet::new();
    while let Some(Some(event)) = engine.stopping.run_until_cancelled(watch.next()).await {
        match event {
            Watched::Applied(object) => engine.store.lock().apply(*object),
            Watched::Deleted { key, uid } => engine.store.lock().remove(&key, &uid),
            Watched::Listed { kind, namespace, uids } => {
                engine.store.lock().keep_only(kind, namespace.as_deref(), &uids)
            }
            Watched::Synced if synced => {}
            Watched::Synced => {
                synced = true;
                tracing::info!("watching");
                for lane in engine.kinds.values() {
                    tasks.spawn(sweep::run(Arc::clone(&engine), lane.model));
                }
            }
        }
        if synced {
            for mailbox in engine.store.lock().take_new() {
                tasks.spawn(worker::run(Arc::clone(&engine), mailbox));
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

impl Engine {
    fn now(&self) -> Now {
        Now { wall: self.ports.host.wall_clock(), uptime: self.started.elapsed() }
    }
}
