//! The controller's word about itself, which the other commands read.

use std::time::Duration;

use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::{
    Api, Client,
    api::{Patch, PatchParams, PostParams},
};
use serde_json::json;

use super::cluster::{call, status_of};
use crate::{
    api::{
        GROUP, KindName, VERSION,
        controller_info::{ControllerInfo, KIND, PLURAL},
    },
    engine::{self, Config},
    plan::diff::fields::hash,
};

const RETRY_AFTER: Duration = Duration::from_secs(10);

pub fn describe(
    Config { options, namespaces, shard, .. }: &Config,
    kinds: &[KindName],
    account_id: String,
    lease_name: String,
    lease_namespace: Option<String>,
) -> ControllerInfo {
    ControllerInfo {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        since: jiff::Timestamp::now(),
        cluster_name: options.cluster.clone(),
        region: options.default_region.clone(),
        account_id,
        default_deletion_policy: options.default_deletion_policy,
        consistency_window_seconds: options.window.as_secs(),
        max_hold_seconds: options.max_hold.as_secs(),
        read_only: options.read_only,
        require_account: options.require_account,
        namespaces: namespaces.clone(),
        kinds: kinds.iter().map(ToString::to_string).collect(),
        shard: shard.clone(),
        lease_name,
        lease_namespace,
        user: None,
        groups: Vec::new(),
    }
}

/// The controller works without this, so a refusal is only logged.
pub async fn publish(client: &Client, mut info: ControllerInfo) {
    info.since = jiff::Timestamp::now();
    while let Err(error) = try_publish(client, &mut info).await {
        tracing::warn!(%error, "cannot publish a {KIND}; the stayput command will need --cluster-name");
        if status_of(&error).is_some_and(|status| status < 429) {
            return;
        }
        tokio::time::sleep(RETRY_AFTER).await;
    }
}

async fn try_publish(client: &Client, info: &mut ControllerInfo) -> anyhow::Result<()> {
    (info.user, info.groups) = who_am_i(client).await.unwrap_or_default();
    // Controllers that watch different namespaces or Accounts each have their own.
    let name = match &info.namespaces[..] {
        [] => info.lease_name.clone(),
        namespaces => format!("{}-{}", info.lease_name, hash(&json!(namespaces))),
    };
    let body = json!({"apiVersion": format!("{GROUP}/{VERSION}"), "kind": KIND, "metadata": {"name": name}, "settings": info});
    let body = engine::without_nulls(body);
    let api = engine::api_of_kind(client, KIND, PLURAL, None);
    call(api.patch(&name, &PatchParams::apply("stayput").force(), &Patch::Apply(body))).await.map(drop)
}

/// The user's name and groups.
pub async fn who_am_i(client: &Client) -> anyhow::Result<(Option<String>, Vec<String>)> {
    let reviews: Api<SelfSubjectReview> = Api::all(client.clone());
    let review = call(reviews.create(&PostParams::default(), &SelfSubjectReview::default())).await?;
    let user = review.status.and_then(|status| status.user_info).unwrap_or_default();
    Ok((user.username, user.groups.unwrap_or_default()))
}
