//! The clients of one account and region. Every call goes through here.

use std::{
    collections::BTreeSet,
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use aws_sdk_s3control::config::endpoint::{Endpoint, EndpointFuture, Params, ResolveEndpoint};
use aws_smithy_runtime_api::client::{orchestrator::HttpResponse, result::SdkError};
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_types::SdkConfig;
use futures::future::BoxFuture;
use tokio::time::{Instant, timeout_at};

use super::{
    budget::Budget, error, limits::Limits, memo::Memo, metrics::CallMetrics, token_bucket::TokenBucket,
    whole_reply::WholeReply,
};
use crate::plan::{Failure, FailureClass};

/// What outlives a change of credentials.
pub(super) struct RegionState {
    pub account: String,
    pub region: String,
    pub read_only: bool,
    pub budget: Budget,
    pub limits: Arc<Limits>,
    pub memo: Memo,
    pub metrics: CallMetrics,
}

/// How calls wait for their turn.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    /// They go ahead of others that wait for the same limit.
    pub urgent: bool,
    /// Reads also count against `--refresh-budget`.
    pub routine: bool,
    /// There, they go ahead of other reads.
    pub first_in_budget: bool,
    /// A call that would have to wait past this is not sent.
    pub send_by: Option<Instant>,
}

#[derive(Clone)]
pub struct Aws {
    pub autoscaling: aws_sdk_autoscaling::Client,
    pub cloud_control: aws_sdk_cloudcontrol::Client,
    pub cloudformation: aws_sdk_cloudformation::Client,
    pub ec2: aws_sdk_ec2::Client,
    pub elb: aws_sdk_elasticloadbalancingv2::Client,
    pub iam: aws_sdk_iam::Client,
    pub s3: aws_sdk_s3::Client,
    pub s3_control: aws_sdk_s3control::Client,
    pub(super) sqs: aws_sdk_sqs::Client,
    regional: Arc<RegionState>,
    /// Set once AWS has refused the session's keys.
    keys_are_dead: Arc<AtomicBool>,
    pace: Pace,
}

impl Aws {
    pub(super) fn new(
        config: &SdkConfig,
        regional: Arc<RegionState>,
        keys_are_dead: Arc<AtomicBool>,
    ) -> Self {
        // Another endpoint is unlikely to have a host name for every bucket.
        let path_style = config.endpoint_url().is_some();
        let s3 =
            aws_sdk_s3::config::Builder::from(config).force_path_style(path_style).interceptor(WholeReply);
        let mut s3_control = aws_sdk_s3control::config::Builder::from(config).interceptor(WholeReply);
        if let Some(url) = config.endpoint_url() {
            s3_control = s3_control.endpoint_resolver(FixedEndpoint(url.to_owned()));
        }
        Self {
            autoscaling: aws_sdk_autoscaling::Client::from_conf(
                aws_sdk_autoscaling::config::Builder::from(config).interceptor(WholeReply).build(),
            ),
            cloud_control: aws_sdk_cloudcontrol::Client::new(config),
            cloudformation: aws_sdk_cloudformation::Client::from_conf(
                aws_sdk_cloudformation::config::Builder::from(config).interceptor(WholeReply).build(),
            ),
            ec2: aws_sdk_ec2::Client::from_conf(
                aws_sdk_ec2::config::Builder::from(config).interceptor(WholeReply).build(),
            ),
            elb: aws_sdk_elasticloadbalancingv2::Client::from_conf(
                aws_sdk_elasticloadbalancingv2::config::Builder::from(config).interceptor(WholeReply).build(),
            ),
            iam: aws_sdk_iam::Client::from_conf(
                aws_sdk_iam::config::Builder::from(config).interceptor(WholeReply).build(),
            ),
            s3: aws_sdk_s3::Client::from_conf(s3.build()),
            s3_control: aws_sdk_s3control::Client::from_conf(s3_control.build()),
            sqs: aws_sdk_sqs::Client::new(config),
            regional,
            keys_are_dead,
            pace: Pace::default(),
        }
    }

    pub fn paced(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    /// Whether this is a routine refresh, whose findings are read again before anything is written.
    pub fn is_routine(&self) -> bool {
        self.pace.routine
    }

    pub fn account(&self) -> &str {
        &self.regional.account
    }

    pub fn region(&self) -> &str {
        &self.regional.region
    }

    pub fn memo(&self) -> &Memo {
        &self.regional.memo
    }

    pub fn partition(&self) -> &'static str {
        match self.region() {
            region if region.starts_with("cn-") => "aws-cn",
            region if region.starts_with("us-gov-") => "aws-us-gov",
            region if region.starts_with("eusc-") => "aws-eusc",
            _ => "aws",
        }
    }

    /// Sends a call that changes nothing. `action` is its name, as in `ec2:DescribeVpcs`.
    pub fn read<'a, T, E>(
        &'a self,
        action: &'static str,
        call: impl Future<Output = Result<T, SdkError<E, HttpResponse>>> + Send + 'a,
    ) -> BoxFuture<'a, Result<T, Failure>>
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        // The SDK's futures run to many kilobytes, so they are kept off their callers' stacks.
        Box::pin(async move {
            if self.pace.routine {
                self.regional.budget.take(self.pace.first_in_budget).await;
            }
            self.await_rate_limit(action).await?;
            self.account_for(action, call.await)
        })
    }

    /// Sends a call that changes something, exactly once.
    pub fn write<'a, T, E>(
        &'a self,
        action: &'static str,
        call: impl Future<Output = Result<T, SdkError<E, HttpResponse>>> + Send + 'a,
    ) -> BoxFuture<'a, Result<T, Failure>>
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        Box::pin(async move {
            if self.regional.read_only {
                return Err(not_sent(FailureClass::Denied, action, "the controller runs with --read-only"));
            }
            self.await_rate_limit(action).await?;
            tracing::info!(action, region = self.region(), "writing to AWS");
            self.account_for(action, call.await)
        })
    }

    /// Sends a call with `DryRun` set, and fails only if the real one would be denied.
    pub async fn require_permission<T, E>(
        &self,
        action: &'static str,
        dry_run: impl Future<Output = Result<T, SdkError<E, HttpResponse>>> + Send,
    ) -> Result<(), Failure>
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        match self.read(action, dry_run).await {
            Err(failure) if failure.class == FailureClass::Denied => Err(failure),
            _ => Ok(()),
        }
    }

    /// Reads every page of a listing, or fails: part of a listing says nothing about the rest.
    /// `split` takes a page apart into its items and the token of the next.
    pub async fn read_pages<Page, Item, E, Call>(
        &self,
        action: &'static str,
        call: impl Fn(Option<String>) -> Call,
        split: impl Fn(Page) -> (Option<Vec<Item>>, Option<String>),
    ) -> Result<Vec<Item>, Failure>
    where
        Call: Future<Output = Result<Page, SdkError<E, HttpResponse>>> + Send,
        E: ProvideErrorMetadata + Error + 'static,
    {
        let mut all = Vec::new();
        let keep = |item| {
            all.push(item);
            Ok(())
        };
        self.visit_pages(action, call, split, keep).await?;
        Ok(all)
    }

    /// The same, holding one page at a time. After a failure, what has been visited must not be used.
    pub async fn visit_pages<Page, Item, E, Call>(
        &self,
        action: &'static str,
        call: impl Fn(Option<String>) -> Call,
        split: impl Fn(Page) -> (Option<Vec<Item>>, Option<String>),
        mut visit: impl FnMut(Item) -> Result<(), Failure>,
    ) -> Result<(), Failure>
    where
        Call: Future<Output = Result<Page, SdkError<E, HttpResponse>>> + Send,
        E: ProvideErrorMetadata + Error + 'static,
    {
        let (mut token, mut followed) = (None, BTreeSet::new());
        loop {
            let (items, next) = split(self.read(action, call(token.clone())).await?);
            items.into_iter().flatten().try_for_each(&mut visit)?;
            match next.filter(|next| !next.is_empty()) {
                None => return Ok(()),
                Some(next) if !followed.insert(next.clone()) => {
                    let message = format!("{action} gave the same page token twice");
                    return Err(Failure::new(FailureClass::Unknown, message));
                }
                next => token = next,
            }
        }
    }

    /// Waits until a call through Cloud Control may spend some of this service's own rate.
    pub async fn await_service(&self, action: &'static str, service: &str) -> Result<(), Failure> {
        self.await_turn(action, &self.regional.limits.handler_bucket(self.region(), service)).await
    }

    async fn await_rate_limit(&self, action: &'static str) -> Result<(), Failure> {
        self.await_turn(action, &self.regional.limits.bucket(self.region(), action)).await
    }

    async fn await_turn(&self, action: &'static str, bucket: &TokenBucket) -> Result<(), Failure> {
        let turn = bucket.take(self.pace.urgent);
        let Some(send_by) = self.pace.send_by else {
            turn.await;
            return Ok(());
        };
        let why = "too many such calls are waiting for AWS's rate limit";
        timeout_at(send_by, turn).await.map_err(|_| not_sent(FailureClass::Busy, action, why))
    }

    fn account_for<T, E>(
        &self,
        action: &'static str,
        result: Result<T, SdkError<E, HttpResponse>>,
    ) -> Result<T, Failure>
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        let result = result.map_err(|error| error::from_sdk(action, &error));
        if result.as_ref().is_err_and(error::is_throttle) {
            self.regional.limits.bucket(self.region(), action).note_throttled();
        }
        if result.as_ref().is_err_and(error::means_dead_keys) {
            self.keys_are_dead.store(true, Ordering::Relaxed);
        }
        self.regional.metrics.counted(action, result)
    }
}

/// S3 Control would put the account ID before the host name, which another endpoint is unlikely to have.
#[derive(Debug)]
struct FixedEndpoint(String);

impl ResolveEndpoint for FixedEndpoint {
    fn resolve_endpoint<'a>(&'a self, _: &'a Params) -> EndpointFuture<'a> {
        EndpointFuture::ready(Ok(Endpoint::builder().url(self.0.clone()).build()))
    }
}

fn not_sent(class: FailureClass, action: &'static str, why: &str) -> Failure {
    Failure { action: Some(action), ..Failure::new(class, format!("not sent: {why}")) }
}
