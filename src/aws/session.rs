//! Credentials, tied to the account that they were seen to belong to.
//!
//! Clients get fixed credentials that STS has vouched for, never the live chain. Otherwise the chain
//! could move to another account between two calls, and every resource would read as deleted.

use std::{
    collections::BTreeMap,
    num::NonZeroU32,
    sync::Arc,
    time::{Duration, SystemTime},
};

use aws_config::{Region, SdkConfig, retry::RetryConfig, timeout::TimeoutConfig};
use aws_credential_types::{
    Credentials,
    provider::{ProvideCredentials, SharedCredentialsProvider},
};
use aws_sdk_sts::config::IdentityCache;
use governor::{Quota, RateLimiter};
use tokio::sync::Mutex;

use super::{Aws, CallMetrics, Memo, client::Regional, error, required};
use crate::plan::{Failure, FailureClass, Scope};

const CALL_DEADLINE: Duration = Duration::from_secs(30);
const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
/// How long credentials without an expiry are used before the chain is asked again.
const RECHECK_AFTER: Duration = Duration::from_secs(15 * 60);
const RENEW_BEFORE_EXPIRY: Duration = Duration::from_secs(4 * 60);
const RETRY_RENEWAL_AFTER: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Caller {
    pub account: String,
    pub arn: String,
}

struct Session {
    caller: Caller,
    credentials: Credentials,
    renew_at: SystemTime,
    clients: BTreeMap<String, Aws>,
}

pub struct Sessions {
    config: SdkConfig,
    refresh_budget: NonZeroU32,
    metrics: CallMetrics,
    current: Mutex<Option<Session>>,
    regional: parking_lot::Mutex<BTreeMap<Scope, Arc<Regional>>>,
}

impl Sessions {
    pub fn new(config: &SdkConfig, refresh_budget: NonZeroU32, metrics: CallMetrics) -> Self {
        let timeouts =
            TimeoutConfig::builder().connect_timeout(CONNECT_DEADLINE).operation_timeout(CALL_DEADLINE);
        let config = config
            .to_builder()
            // The SDK would repeat a create that has no token. The engine retries, with backoff.
            .retry_config(RetryConfig::disabled())
            .timeout_config(timeouts.build())
            .identity_cache(IdentityCache::no_cache())
            .build();
        Self { config, refresh_budget, metrics, current: Mutex::default(), regional: Default::default() }
    }

    /// Whom the present credentials belong to.
    pub async fn caller(&self) -> Result<Caller, Failure> {
        let mut current = self.current.lock().await;
        Ok(self.renewed(&mut current).await?.caller.clone())
    }

    pub async fn clients(&self, scope: &Scope) -> Result<Aws, Failure> {
        let mut current = self.current.lock().await;
        let session = self.renewed(&mut current).await?;
        if session.caller.account != scope.account {
            let message =
                format!("the credentials are for account {}, not {}", session.caller.account, scope.account);
            return Err(Failure::new(FailureClass::Denied, message));
        }
        let clients = session.clients.entry(scope.region.clone()).or_insert_with(|| {
            let config = self.config_with(&session.credentials).region(Region::new(scope.region.clone()));
            Aws::new(&config.build(), self.regional(scope))
        });
        Ok(clients.clone())
    }

    async fn renewed<'a>(&self, current: &'a mut Option<Session>) -> Result<&'a mut Session, Failure> {
        let now = SystemTime::now();
        let session = match current.take() {
            Some(session) if now < session.renew_at => session,
            old => match (Box::pin(self.sign_in()).await, old) {
                (Ok(fresh), _) => fresh,
                (Err(failure), Some(old)) if old.credentials.expiry().is_none_or(|end| now < end) => {
                    tracing::warn!(%failure, "cannot renew the AWS credentials; keeping the old ones");
                    Session { renew_at: now + RETRY_RENEWAL_AFTER, ..old }
                }
                (Err(failure), _) => return Err(failure),
            },
        };
        Ok(current.insert(session))
    }

    async fn sign_in(&self) -> Result<Session, Failure> {
        let credentials = self.credentials().await?;
        let sts = aws_sdk_sts::Client::new(&self.config_with(&credentials).build());
        let identity = sts.get_caller_identity().send().await;
        self.metrics.count("sts:GetCallerIdentity", identity.is_ok());
        let identity = identity.map_err(|error| error::from_sdk("sts:GetCallerIdentity", &error))?;

        let now = SystemTime::now();
        let renew_at = match credentials.expiry() {
            Some(expiry) => expiry.checked_sub(RENEW_BEFORE_EXPIRY).unwrap_or(now),
            None => now + RECHECK_AFTER,
        };
        Ok(Session {
            caller: Caller {
                account: required(identity.account, "the account")?,
                arn: identity.arn.unwrap_or_default(),
            },
            credentials,
            renew_at: renew_at.max(now + RETRY_RENEWAL_AFTER),
            clients: BTreeMap::new(),
        })
    }

    async fn credentials(&self) -> Result<Credentials, Failure> {
        let none = |why: &str| Failure::new(FailureClass::Denied, format!("no AWS credentials: {why}"));
        let chain = self.config.credentials_provider().ok_or_else(|| none("no provider is set up"))?;
        match tokio::time::timeout(CALL_DEADLINE, chain.provide_credentials()).await {
            Ok(result) => result.map_err(|error| none(&error::causes(&error))),
            Err(_) => Err(none("the credential chain did not answer in time")),
        }
    }

    fn config_with(&self, credentials: &Credentials) -> aws_types::sdk_config::Builder {
        self.config.to_builder().credentials_provider(SharedCredentialsProvider::new(credentials.clone()))
    }

    fn regional(&self, scope: &Scope) -> Arc<Regional> {
        let mut all = self.regional.lock();
        let regional = all.entry(scope.clone()).or_insert_with(|| {
            Arc::new(Regional {
                scope: scope.clone(),
                budget: RateLimiter::direct(Quota::per_second(self.refresh_budget)),
                memo: Memo::default(),
                metrics: self.metrics.clone(),
            })
        });
        Arc::clone(regional)
    }
}
