//! The one loop for all kinds: watches, sweeps, carrying out steps, status writes, the lease.

mod adapters;
mod cache;
pub mod dry_run;
mod metrics;
pub mod ports;
mod queue;
mod reconcile;
mod refresh;
mod worker;

use std::{sync::Arc, time::Duration};

use futures::{Stream, StreamExt};
use parking_lot::Mutex;
use tokio::{task::JoinSet, time::Instant};
use tokio_util::sync::CancellationToken;

use self::{
    cache::store::Store,
    ports::{Cloud, Cluster, ClusterError, Host, Watched},
    queue::permits::Queues,
    refresh::{events, sweep},
    worker::account,
};
use crate::{
    api::{self, FINALIZER, Key, Object, Shard},
    aws::EventQueue,
    kinds::Model,
    plan::{Now, Options},
};

pub use adapters::{
    amazon::Amazon,
    kubernetes::{Kubernetes, api_of_kind, object, without_nulls},
    lease::Election,
};
pub use metrics::Metrics;

#[derive(Clone, Debug)]
pub struct Config {
    pub options: Options,
    pub refresh_interval: Duration,
    /// How many objects of one lane may be reconciled at once.
    pub concurrency: usize,
    /// The namespaces being watched; empty for all.
    pub namespaces: Vec<String>,
    /// Other Accounts' objects are watched too, as they may be referred to, but never worked on.
    pub shard: Shard,
}

#[derive(Clone)]
pub struct Ports {
    pub cluster: Arc<dyn Cluster>,
    pub cloud: Arc<dyn Cloud>,
    pub host: Arc<dyn Host>,
    pub metrics: Arc<Metrics>,
    pub queue: Option<Arc<EventQueue>>,
}

struct Engine {
    config: Config,
    ports: Ports,
    store: Arc<Mutex<Store>>,
    queues: Queues,
    started: Instant,
    stopping: CancellationToken,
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
    let engine = Arc::new(Engine::new(config, ports, Arc::new(Mutex::new(Store::new(kinds))), stopping));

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
                engine.ports.metrics.follow(&engine);
                tracing::info!("watching");
                for (position, model) in kinds.iter().enumerate() {
                    let schedule = sweep::Schedule::new(position, kinds.len());
                    tasks.spawn(sweep::run(Arc::clone(&engine), model.info().name, schedule));
                }
                if let Some(queue) = &engine.ports.queue {
                    tasks.spawn(events::run(Arc::clone(&engine), Arc::clone(queue)));
                }
            }
        }
        if synced {
            for mailbox in engine.store.lock().take_new() {
                match mailbox.key.kind {
                    api::account::KIND => tasks.spawn(account::run(Arc::clone(&engine), mailbox)),
                    _ => tasks.spawn(worker::run(Arc::clone(&engine), mailbox)),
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

impl Engine {
    fn new(config: Config, ports: Ports, store: Arc<Mutex<Store>>, stopping: CancellationToken) -> Self {
        Self { config, ports, store, queues: Queues::default(), started: Instant::now(), stopping }
    }

    fn now(&self) -> Now {
        Now { wall: self.ports.host.wall_clock(), uptime: self.started.elapsed() }
    }

    async fn set_finalizer(&self, object: &Object, present: bool) -> Result<Object, ClusterError> {
        let mut finalizers = object.finalizers.clone();
        finalizers.retain(|name| name != FINALIZER);
        finalizers.extend(present.then(|| FINALIZER.to_owned()));
        let written = self.ports.cluster.write_finalizers(object, &finalizers).await?;
        self.store.lock().update(written.clone());
        Ok(written)
    }

    /// The object that an owner tag names, if this controller would see it.
    fn watched_owner(&self, kind: &'static str, owner: &str) -> Option<Key> {
        let (namespace, name) = owner.strip_prefix(kind)?.strip_prefix('/')?.split_once('/')?;
        let watched = &self.config.namespaces;
        (watched.is_empty() || watched.iter().any(|watched| watched == namespace)).then(|| Key {
            kind,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        })
    }
}
