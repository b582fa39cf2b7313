//! Leader election on a Lease. It saves work; safety rests on the conditional status writes.
//!
//! Expiry is judged on this process's own clock, from when it last saw the Lease change, so that
//! no two machines' clocks are compared. Every write carries the `resourceVersion`.

use std::time::Duration;

use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};
use tokio::time::{Instant, sleep, sleep_until, timeout};

const LEASE_SECONDS: u16 = 15;
/// A leader that has not renewed for this long stops, well before anyone may take over.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const CONTEND_EVERY: Duration = Duration::from_millis(500);
const CALL_DEADLINE: Duration = Duration::from_secs(3);

pub struct Election {
    leases: Api<Lease>,
    name: String,
    identity: String,
    /// The version last seen, and since when.
    seen: Option<(Option<String>, Instant)>,
    /// When the last successful claim was begun.
    claimed_at: Instant,
}

impl Election {
    pub fn new(client: Client, namespace: &str, name: String, identity: String) -> Self {
        Self {
            leases: Api::namespaced(client, namespace),
            name,
            identity,
            seen: None,
            claimed_at: Instant::now(),
        }
    }

    /// Returns once this process leads.
    pub async fn win(&mut self) {
        while self.try_claim().await != Some(true) {
            sleep(CONTEND_EVERY).await;
        }
    }

    /// Keeps the Lease, and returns once this process can no longer be sure that it leads.
    pub async fn hold(&mut self) {
        loop {
            let deadline = self.claimed_at + RENEW_DEADLINE;
            let renewal = async {
                sleep(RENEW_EVERY).await;
                self.try_claim().await
            };
            tokio::select! {
                biased;
                () = sleep_until(deadline) => return,
                claimed = renewal => if claimed == Some(false) { return },
            }
        }
    }

    /// Lets a standby take over without waiting for the Lease to expire.
    pub async fn resign(&mut self) {
        let vacate = async {
            let mut lease = self.leases.get(&self.name).await?;
            let spec = lease.spec.get_or_insert_default();
            if spec.holder_identity.take_if(|holder| *holder == self.identity).is_some() {
                self.leases.replace(&self.name, &PostParams::default(), &lease).await?;
            }
            Ok::<(), kube::Error>(())
        };
        if !matches!(timeout(CALL_DEADLINE, vacate).await, Ok(Ok(()))) {
            tracing::warn!("cannot vacate the Lease; it will expire");
        }
    }

    /// Whether this process holds the Lease; `None` when that could not be found out.
    async fn try_claim(&mut self) -> Option<bool> {
        let begun = Instant::now();
        match timeout(CALL_DEADLINE, self.claim()).await {
            Ok(Ok(claimed)) => {
                if claimed {
                    self.claimed_at = begun;
                }
                return Some(claimed);
            }
            Ok(Err(kube::Error::Api(status))) if status.is_conflict() || status.is_already_exists() => {}
            Ok(Err(error)) => tracing::warn!(%error, lease = self.name, "cannot claim the Lease"),
            Err(_) => tracing::warn!(lease = self.name, "claiming the Lease timed out"),
        }
        None
    }

    async fn claim(&mut self) -> Result<bool, kube::Error> {
        let Some(mut lease) = self.leases.get_opt(&self.name).await? else {
            let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
            let lease = Lease { metadata, spec: Some(self.claimed(LeaseSpec::default())) };
            return self.leases.create(&PostParams::default(), &lease).await.map(|_| true);
        };
        let unchanged_for = self.unchanged_for(&lease);
        let spec = lease.spec.take().unwrap_or_default();
        let is_anothers = spec
            .holder_identity
            .as_ref()
            .is_some_and(|holder| !holder.is_empty() && *holder != self.identity);
        let seconds = spec.lease_duration_seconds.unwrap_or(LEASE_SECONDS.into());
        if is_anothers && unchanged_for.as_secs_f64() < f64::from(seconds) {
            return Ok(false);
        }
        lease.spec = Some(self.claimed(spec));
        self.leases.replace(&self.name, &PostParams::default(), &lease).await.map(|_| true)
    }

    fn unchanged_for(&mut self, lease: &Lease) -> Duration {
        let version = &lease.metadata.resource_version;
        self.seen.take_if(|(seen, _)| seen != version);
        self.seen.get_or_insert_with(|| (version.clone(), Instant::now())).1.elapsed()
    }

    fn claimed(&self, mut spec: LeaseSpec) -> LeaseSpec {
        let now = MicroTime(jiff::Timestamp::now());
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.lease_duration_seconds = Some(LEASE_SECONDS.into());
        spec.renew_time = Some(now);
        spec
    }
}
