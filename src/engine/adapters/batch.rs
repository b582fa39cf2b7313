//! Reads of single resources, gathered into one call when they come fast.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use parking_lot::Mutex;

use crate::{
    engine::ports::Priority,
    kinds::Observed,
    plan::{Failure, FailureClass},
};

/// After a burst, one call goes in each period.
struct Gate {
    burst: NonZeroU32,
    period: Duration,
}

/// A small change never waits for company, and a larger one hardly.
const BRIEF: Gate = Gate { burst: NonZeroU32::new(20).unwrap(), period: Duration::from_millis(100) };
/// Bulk work that goes on is paced by AWS's limits on writes, so its reads can afford to wait longer.
/// With three reads to a create, the default `--concurrency` still keeps up with those limits.
const PATIENT: Gate = Gate { burst: NonZeroU32::new(50).unwrap(), period: Duration::from_secs(3) };

type Read = Result<Vec<Observed>, Failure>;

pub struct Batcher {
    gates: Vec<DefaultDirectRateLimiter>,
    /// A batch takes members only until it is sent, so none gets an answer from before it asked.
    open: Mutex<Option<Batch>>,
}

struct Batch {
    keys: Vec<String>,
    /// With the number of members. Whichever of them is still waiting drives it.
    answer: Shared<BoxFuture<'static, Arc<(usize, Read)>>>,
}

impl Batcher {
    pub fn new(priority: Priority) -> Self {
        let gates: &[Gate] = if priority == Priority::Bulk { &[BRIEF, PATIENT] } else { &[BRIEF] };
        let quota = |gate: &Gate| Some(Quota::with_period(gate.period)?.allow_burst(gate.burst));
        Self {
            gates: gates.iter().filter_map(quota).map(RateLimiter::direct).collect(),
            open: Mutex::default(),
        }
    }

    /// What `call` gives for `key`. It may be asked for other keys too, so `is_mine` picks from its answer.
    pub async fn read<Call>(
        self: Arc<Self>,
        key: &str,
        call: impl FnOnce(Vec<String>) -> Call + Clone + Send + 'static,
        is_mine: impl Fn(&Observed) -> bool,
    ) -> Read
    where
        Call: Future<Output = Read> + Send,
    {
        let answer = {
            let mut open = self.open.lock();
            let batch = open.get_or_insert_with(|| {
                let (batcher, call) = (Arc::clone(&self), call.clone());
                let send = async move {
                    for gate in &batcher.gates {
                        gate.until_ready().await;
                    }
                    let keys = batcher.open.lock().take().map(|batch| batch.keys).unwrap_or_default();
                    Arc::new((keys.len(), call(keys).await))
                };
                Batch { keys: Vec::new(), answer: send.boxed().shared() }
            });
            batch.keys.push(key.to_owned());
            batch.answer.clone()
        };
        match &*answer.await {
            (_, Ok(all)) => Ok(all.iter().filter(|listed| is_mine(listed)).cloned().collect()),
            // One object's bad ID, or its disrupted zone, must not stall the others.
            (2.., Err(failure)) if !failure.is_transient() || is_server_error(failure) => {
                call(vec![key.to_owned()]).await
            }
            (_, Err(failure)) => Err(failure.clone()),
        }
    }
}

fn is_server_error(failure: &Failure) -> bool {
    failure.class == FailureClass::Unknown && failure.code.is_some()
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;
    use crate::plan::ResourceMeta;

    /// Reads `0` to `29` at once from an AWS that refuses any call with `bad` in it.
    async fn read_all(bad: &'static str) -> (Vec<Option<String>>, Vec<usize>) {
        let (batcher, sizes) = (Arc::new(Batcher::new(Priority::Bulk)), Arc::new(Mutex::new(Vec::new())));
        let noted = Arc::clone(&sizes);
        let call = move |ids: Vec<String>| async move {
            noted.lock().push(ids.len());
            if ids.iter().any(|id| id == bad) {
                return Err(Failure::new(FailureClass::Rejected, "malformed"));
            }
            Ok(ids
                .into_iter()
                .map(|id| Observed::new(ResourceMeta { id, ..ResourceMeta::default() }, ().into()))
                .collect())
        };
        let read = async |number: u32| {
            let id = number.to_string();
            let found = Arc::clone(&batcher).read(&id, call.clone(), |listed| listed.meta.id == id).await;
            Some(String::from_iter(found.ok()?.into_iter().map(|listed| listed.meta.id)))
        };
        let answers = join_all((0..30).map(read)).await;
        (answers, sizes.lock().clone())
    }

    #[tokio::test]
    async fn reads_beyond_the_burst_share_a_call_and_each_gets_its_own_answer() {
        let (answers, sizes) = read_all("none").await;
        assert_eq!(answers, Vec::from_iter((0..30).map(|number| Some(number.to_string()))));
        assert_eq!(sizes, [&[1; 20][..], &[10]].concat());
    }

    #[tokio::test]
    async fn a_refused_id_fails_no_other_read_of_its_batch() {
        let (answers, _) = read_all("25").await;
        assert_eq!(answers, Vec::from_iter((0..30).map(|number| (number != 25).then(|| number.to_string()))));
    }
}
