//! Where objects queue for their turn. What is slow in one lane delays no other.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    api::{Object, account},
    engine::{Engine, ports::Priority},
};

const ROUTINE_WIDTH: usize = 4;

#[derive(Default)]
pub struct Queues(Mutex<BTreeMap<QueueKey, Arc<Semaphore>>>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct QueueKey {
    account: String,
    region: String,
    kind: &'static str,
    priority: Priority,
}

impl Engine {
    pub async fn permit(&self, object: &Object, priority: Priority) -> Option<OwnedSemaphorePermit> {
        let account = object.named_account().unwrap_or(account::DEFAULT);
        let queue = QueueKey {
            account: account.to_owned(),
            region: self.region_of(object, account),
            kind: object.key.kind,
            priority,
        };
        let width = if priority == Priority::Routine { ROUTINE_WIDTH } else { self.config.concurrency };
        let places =
            Arc::clone(self.queues.0.lock().entry(queue).or_insert_with(|| Arc::new(Semaphore::new(width))));
        self.ports.metrics.queued(places.acquire_owned()).await.ok()
    }

    /// Returns once the reconciles that are now under way through this Account have ended.
    pub async fn drain(&self, account: &str) {
        let may_write = |queue: &QueueKey| queue.account == account && queue.priority != Priority::Routine;
        let queues: Vec<Arc<Semaphore>> = self
            .queues
            .0
            .lock()
            .iter()
            .filter(|(queue, _)| may_write(queue))
            .map(|(_, it)| Arc::clone(it))
            .collect();
        for places in queues {
            drop(places.acquire_many(self.config.concurrency.try_into().unwrap_or(u32::MAX)).await);
        }
    }

    fn region_of(&self, object: &Object, account: &str) -> String {
        let own = object
            .status
            .region
            .clone()
            .or_else(|| Some(object.spec.unpack()["region"].as_str()?.to_owned()));
        own.or_else(|| self.store.lock().accounts().get(account)?.spec.as_ref().ok()?.region.clone())
            .unwrap_or_else(|| self.config.options.default_region.clone())
    }
}
