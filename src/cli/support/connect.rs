//! Reaching Kubernetes and AWS at start, and saying what to do when that fails.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow, bail};
use aws_config::SdkConfig;

use crate::{
    aws::{Caller, Sessions},
    engine::Kubernetes,
    plan::FailureClass,
};

const PROBE_DEADLINE: Duration = Duration::from_secs(30);
pub const INSTALL_CRDS: &str = "Install them with\n  kubectl apply --server-side -k crds\n\
    or, without the repository,\n  stayput crds | kubectl apply --server-side -f -";
pub const SIGN_IN: &str = "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; \
    in a pod, use IRSA or EKS Pod Identity.";
const OUTAGE_RETRY: Duration = Duration::from_secs(2);

pub async fn kubernetes() -> anyhow::Result<kube::Client> {
    let config = kube::Config::infer()
        .await
        .map_err(|error| anyhow!("no Kubernetes configuration: set KUBECONFIG, or run in a pod ({error})"))?;
    client(config)
}

pub fn client(mut config: kube::Config) -> anyhow::Result<kube::Client> {
    // The client's own retries can take many minutes; the engine has its own, per object.
    config.default_retry = false;
    kube::Client::try_from(config).context("the Kubernetes configuration is not usable")
}

pub async fn check_crds(cluster: &Kubernetes) -> anyhow::Result<()> {
    let missing = match tokio::time::timeout(PROBE_DEADLINE, cluster.missing_kinds()).await {
        Ok(Ok(missing)) => Vec::from_iter(missing.iter().map(ToString::to_string)),
        Ok(Err(kube::Error::Api(status))) if status.is_forbidden() => {
            bail!(
                "{}; grant this identity get, list, watch and patch on them, and update on their status",
                status.message
            )
        }
        Ok(Err(error)) => bail!("cannot reach the Kubernetes API server; check KUBECONFIG ({error})"),
        Err(_) => bail!("the Kubernetes API server did not answer; check KUBECONFIG"),
    };
    if !missing.is_empty() {
        bail!("the cluster has no CRD for {}. {INSTALL_CRDS}", missing.join(", "));
    }
    Ok(())
}

pub fn region(config: &SdkConfig) -> anyhow::Result<String> {
    let region = config.region().context("no AWS region: set AWS_REGION, or a region in the AWS profile")?;
    Ok(region.to_string())
}

/// An outage is waited out: restarting the process would not end it.
pub async fn check_credentials(sessions: &Arc<Sessions>) -> anyhow::Result<Caller> {
    loop {
        match sessions.caller(None).await {
            Ok(caller) => {
                tracing::info!(account = caller.account, arn = caller.arn, "signed in to AWS");
                return Ok(caller);
            }
            Err(failure) if failure.is_transient() && failure.class != FailureClass::DeadKeys => {
                tracing::warn!(%failure, "cannot reach AWS yet")
            }
            Err(failure) => bail!("cannot sign in to AWS. {SIGN_IN}\n{failure}"),
        }
        tokio::time::sleep(OUTAGE_RETRY).await;
    }
}
