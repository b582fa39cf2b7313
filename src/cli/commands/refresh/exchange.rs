//! Leaving requests on objects, and waiting for the controller's answers.

use std::{collections::BTreeMap, time::Duration};

use anyhow::bail;
use futures::{StreamExt, stream};
use kube::api::{Patch, PatchParams};
use serde_json::json;

use crate::{
    api::{Key, Object, REFRESH_ANNOTATION, RefreshRequest},
    cli::support::{
        cluster::{Cluster, call, status_of},
        follow::Follower,
        selection::Selection,
    },
};

const AT_ONCE: usize = 8;

/// Returns what went wrong, by object. `selection` is left as the answers left it.
pub async fn ask(
    cluster: &Cluster,
    selection: &mut Selection,
    asked: BTreeMap<Key, RefreshRequest>,
    patience: Duration,
) -> anyhow::Result<BTreeMap<Key, String>> {
    let id = uuid::Uuid::new_v4().to_string();
    let requests: BTreeMap<Key, RefreshRequest> = asked
        .into_iter()
        .filter_map(|(key, request)| {
            let uid = selection.objects.get(&key)?.uid.clone();
            Some((key, RefreshRequest { id: id.clone(), uid, ..request }))
        })
        .collect();
    let mut problems = BTreeMap::new();
    let exchange = async {
        let mut sends = stream::iter(&requests).map(|it| send(cluster, it)).buffer_unordered(AT_ONCE);
        while let Some(sent) = sends.next().await {
            sent?;
        }
        _ = tokio::time::timeout(patience, answers(cluster, selection, &requests, &mut problems)).await;
        anyhow::Ok(())
    };
    let outcome = tokio::select! {
        outcome = exchange => Some(outcome),
        _ = tokio::signal::ctrl_c() => None,
    };
    // A request that stayed would be carried out whenever a controller came across it.
    stream::iter(&requests).for_each_concurrent(AT_ONCE, |it| withdraw(cluster, it)).await;
    let Some(outcome) = outcome else { bail!("interrupted; the requests have been withdrawn") };
    outcome?;
    let silence = format!(
        "no answer within {}; `stayput doctor` checks the controller",
        humantime::format_duration(patience)
    );
    let unanswered = requests.keys().filter(|key| selection.objects.contains_key(key));
    let answers =
        unanswered.map(|key| (key.clone(), problems.remove(key).unwrap_or_else(|| Some(silence.clone()))));
    Ok(answers.filter_map(|(key, problem)| Some((key, problem?))).collect())
}

/// Notes each answer as it passes, since somebody else's request may follow it.
async fn answers(
    cluster: &Cluster,
    selection: &mut Selection,
    requests: &BTreeMap<Key, RefreshRequest>,
    answers: &mut BTreeMap<Key, Option<String>>,
) {
    let mut follower = Follower::new(cluster, selection);
    while requests.keys().any(|key| !answers.contains_key(key) && selection.objects.contains_key(key)) {
        let Some(key) = follower.next(selection).await else { continue };
        let (Some(Object { status, .. }), Some(request)) = (selection.objects.get(&key), requests.get(&key))
        else {
            continue;
        };
        if let Some(answer) = status.last_request.as_ref().filter(|answer| answer.id == request.id) {
            answers.insert(key, answer.problem.clone());
        }
    }
}

async fn send(cluster: &Cluster, (key, request): (&Key, &RefreshRequest)) -> anyhow::Result<()> {
    let patch = json!({"metadata": {"annotations": {REFRESH_ANNOTATION: json!(request).to_string()}}});
    match call(cluster.api_of(key).patch(&key.name, &params(), &Patch::Merge(patch))).await {
        Err(error) if status_of(&error) != Some(404) => Err(error),
        _ => Ok(()),
    }
}

/// Removes the annotation only if it is still ours. If that fails, status shows it as answered anyway.
async fn withdraw(cluster: &Cluster, (key, request): (&Key, &RefreshRequest)) {
    let path = format!("/metadata/annotations/{}", REFRESH_ANNOTATION.replace('/', "~1"));
    let steps = json!([{"op": "test", "path": path, "value": json!(request).to_string()}, {"op": "remove", "path": path}]);
    if let Ok(steps) = serde_json::from_value(steps) {
        _ = call(cluster.api_of(key).patch(&key.name, &params(), &Patch::<()>::Json(steps))).await;
    }
}

/// Flux takes back what field managers named `kubectl…` have set, and leaves others alone.
fn params() -> PatchParams {
    PatchParams { field_manager: Some("stayput-refresh".to_owned()), ..PatchParams::default() }
}
