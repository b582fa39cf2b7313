//! Whether a controller is at work.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use kube::Api;
use tokio::time::{Instant, sleep};

use super::Check;
use crate::{
    api::controller_info::ControllerInfo,
    cli::support::cluster::{Cluster, call},
};

const NAME: &str = "Controller";
const LOOK_AT_THE_PODS: &str = "Look at the controller's pods and their logs.";
/// A leader renews every two seconds.
const PATIENCE: Duration = Duration::from_secs(6);

pub(super) async fn check(cluster: &Cluster, info: Option<&ControllerInfo>) -> Check {
    let Some(info) = info else {
        let found = format!("none has run for the namespace {}", cluster.namespace);
        return Check::failed(
            NAME,
            found,
            "Start one with `stayput run --cluster-name NAME`, or look at its logs.",
        );
    };
    let accounts = match (&info.shard.accounts[..], &info.shard.except_accounts[..]) {
        ([], []) => String::new(),
        ([], others) => format!(", for all Accounts but {}", others.join(", ")),
        (own, _) => format!(", for the Accounts {}", own.join(", ")),
    };
    let about = format!("version {}, cluster name {}{accounts}", info.version, info.cluster_name);
    if let Some(first) = info.problems.first() {
        let mut remedy = vec!["Until this is mended, the status of those objects is out of date."];
        remedy.extend(info.problems.iter().skip(1).map(|problem| problem.message.as_str()));
        return Check::failed(NAME, format!("it {}{accounts}", first.message), &remedy.join("\n"));
    }
    let Some(namespace) = &info.lease_namespace else {
        let found = format!("one started at {:.0} ({about}), without leader election", info.since);
        let remedy =
            "`stayput refresh` shows whether it still answers. With --leader-elect, this check can tell.";
        return Check::warning(NAME, found, remedy);
    };
    match leader(&Api::namespaced(cluster.client.clone(), namespace), &info.lease_name).await {
        Ok(Some(leader)) => Check::ok(NAME, format!("{leader} leads ({about})")),
        Ok(None) => Check::failed(
            NAME,
            format!("nobody renews the Lease {namespace}/{}{accounts}", info.lease_name),
            LOOK_AT_THE_PODS,
        ),
        Err(error) => Check::warning(NAME, error.to_string(), "Run this as someone who may read that Lease."),
    }
}

/// Waits to see a renewal, so that no two machines' clocks are compared.
async fn leader(leases: &Api<Lease>, name: &str) -> anyhow::Result<Option<String>> {
    let read = async || {
        anyhow::Ok(call(leases.get_opt(name)).await?.and_then(|lease| lease.spec).unwrap_or_default())
    };
    let (first, deadline) = (read().await?, Instant::now() + PATIENCE);
    while Instant::now() < deadline {
        sleep(Duration::from_millis(250)).await;
        let now = read().await?;
        if now.renew_time != first.renew_time {
            return Ok(now.holder_identity);
        }
    }
    Ok(None)
}
