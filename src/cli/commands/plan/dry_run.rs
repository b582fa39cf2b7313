//! What the API server would make of each manifest: validated, and merged with the live object as
//! the tool that applied it last would merge it.

use anyhow::bail;
use futures::{StreamExt, stream};
use kube::{
    Api, ResourceExt,
    api::{DynamicObject, Patch, PatchParams},
};
use serde_json::{Value, json};

use crate::{
    api::{Key, Object},
    cli::support::{
        cluster::{Cluster, call, status_of},
        manifests::Manifests,
        selection::name_in,
    },
    engine::RawObject,
};

const AT_ONCE: usize = 8;
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Fails with every manifest that was refused, not only the first.
pub async fn all(
    cluster: &Cluster,
    manifests: &Manifests,
    manager: Option<&str>,
) -> anyhow::Result<Vec<Object>> {
    let runs = stream::iter(&manifests.objects).map(async |(key, manifest)| {
        let outcome = match one(cluster, key, &manifest.body, manager).await {
            Err(error) if status_of(&error) == Some(404) && manifests.namespaces.contains(&key.namespace) => {
                in_a_future_namespace(cluster, key, &manifest.body).await
            }
            other => other,
        };
        (key, &manifest.origin, outcome)
    });
    let (mut runs, mut objects, mut faults) = (runs.buffered(AT_ONCE), Vec::new(), Vec::new());
    while let Some((key, origin, outcome)) = runs.next().await {
        match outcome {
            Ok(raw) => objects.push(Object { key: key.clone(), ..raw.parse(&key.kind) }),
            Err(error) if status_of(&error).is_none() => return Err(error),
            Err(error) => {
                // A missing CRD is a 404 too, and the listing says how to mend that.
                if status_of(&error) == Some(404) {
                    cluster.list(&key.kind, Some(&key.namespace), None).await?;
                }
                faults.push(format!("{origin} ({}): {error}", name_in(Some(&key.namespace), key)));
            }
        }
    }
    if !faults.is_empty() {
        bail!("{}", faults.join("\nerror: "));
    }
    Ok(objects)
}

async fn one(cluster: &Cluster, key: &Key, body: &Value, manager: Option<&str>) -> anyhow::Result<RawObject> {
    let api = cluster.api_of(key);
    let whole: Api<DynamicObject> = cluster.api(&key.kind, Some(&key.namespace));
    let read = async {
        match whole.get_opt(&key.name).await {
            // One that nests too deep to be read is mended by applying over it.
            Err(kube::Error::SerdeError(_)) => Ok(None),
            other => other,
        }
    };
    let live = call(read).await?;
    let body = without_history(body);
    let manager = manager.or(live.as_ref().and_then(applier));
    let (params, patch) = match (&live, manager) {
        (Some(live), None) => (PatchParams::default(), Patch::Merge(three_way(live, body))),
        _ => (PatchParams::apply(manager.unwrap_or("stayput-plan")).force(), Patch::Apply(body)),
    };
    call(api.patch(&key.name, &params.dry_run().validation_strict(), &patch)).await
}

/// The server checks nothing in a namespace that does not exist, so it is asked about another.
async fn in_a_future_namespace(cluster: &Cluster, key: &Key, body: &Value) -> anyhow::Result<RawObject> {
    let name = format!("plan-{}", uuid::Uuid::new_v4());
    let mut body = body.clone();
    body["metadata"] = json!({"name": name});
    one(cluster, &Key { kind: key.kind.clone(), namespace: "default".to_owned(), name }, &body, None).await
}

/// A manifest saved with `kubectl get` holds much that is not its author's to say.
fn without_history(body: &Value) -> Value {
    let mut body = body.clone();
    body.as_object_mut().and_then(|members| members.remove("status"));
    if let Some(metadata) = body["metadata"].as_object_mut() {
        let history = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"];
        metadata.retain(|name, _| !history.contains(&name.as_str()));
    }
    body
}

/// The field manager of the latest server-side apply of the spec.
fn applier(live: &DynamicObject) -> Option<&str> {
    let applies = live.managed_fields().iter().filter(|entry| {
        entry.operation.as_deref() == Some("Apply")
            && entry.fields_v1.as_ref().is_some_and(|fields| fields.0.get("f:spec").is_some())
    });
    applies.max_by_key(|entry| entry.time.clone())?.manager.as_deref()
}

/// A client-side apply removes what the last one set and this one does not.
fn three_way(live: &DynamicObject, mut body: Value) -> Value {
    let last: Option<Value> =
        live.annotations().get(LAST_APPLIED).and_then(|text| serde_json::from_str(text).ok());
    // Helm keeps its last manifest elsewhere. Nothing else writes spec, so the live one stands for it.
    let last = last.as_ref().unwrap_or(&live.data);
    remove_dropped(&last["spec"], &mut body["spec"]);
    body
}

fn remove_dropped(last: &Value, next: &mut Value) {
    let (Some(last), Some(next)) = (last.as_object(), next.as_object_mut()) else { return };
    for (name, value) in last {
        remove_dropped(value, next.entry(name).or_insert(Value::Null));
    }
}
