//! The queues in which objects wait for a permit to work. What is slow in one delays no other.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::{api::KindName, engine::ports::Priority};

const ROUTINE_WIDTH: usize = 4;

#[derive(Default)]
pub struct Queues(Mutex<BTreeMap<QueueKey, Arc<Semaphore>>>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueKey {
    pub account: String,
    pub region: String,
    pub kind: KindName,
    pub priority: Priority,
}

impl Queues {
    /// The permits of one queue. `width` says how many a new queue has.
    pub fn permits(&self, queue: QueueKey, width: usize) -> Arc<Semaphore> {
        let width = if queue.priority == Priority::Routine { ROUTINE_WIDTH } else { width };
        Arc::clone(self.0.lock().entry(queue).or_insert_with(|| Arc::new(Semaphore::new(width))))
    }

    /// Returns once the reconciles that are now under way through this Account have ended.
    pub async fn drain(&self, account: &str, width: usize) {
        let may_write = |queue: &QueueKey| queue.account == account && queue.priority != Priority::Routine;
        let writing: Vec<Arc<Semaphore>> = self
            .0
            .lock()
            .iter()
            .filter(|(queue, _)| may_write(queue))
            .map(|(_, it)| Arc::clone(it))
            .collect();
        for permits in writing {
            drop(permits.acquire_many(width.try_into().unwrap_or(u32::MAX)).await);
        }
    }
}
