//! The `Cluster` port, and the watch, on a real API server.

use std::{collections::BTreeSet, time::Duration};

use async_trait::async_trait;
use futures::{Stream, StreamExt, stream};
use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1::Event as KubeEvent},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, ListParams, ObjectMeta, Patch, PatchParams, PostParams},
    runtime::{WatchStreamExt, watcher},
};
use serde_json::{Value, json};

use super::ports::{Cluster, ClusterError, Watched};
use crate::{
    api::{GROUP, Key, Object, Status, VERSION},
    kinds,
    plan::{Event, KindInfo, shorten},
};

const CALL_DEADLINE: Duration = Duration::from_secs(10);
const EVENT_DEADLINE: Duration = Duration::from_secs(2);
const MAX_NOTE: usize = 1024;
const MANAGER: &str = "stayput";

pub struct Kubernetes {
    client: Client,
    /// This process, as Events name it.
    instance: String,
    /// `None` stands for all namespaces.
    namespaces: Vec<Option<String>>,
}

impl Kubernetes {
    pub fn new(client: Client, instance: String, namespaces: &[String]) -> Self {
        let named: BTreeSet<Option<String>> = namespaces.iter().cloned().map(Some).collect();
        let namespaces = if named.is_empty() { vec![None] } else { named.into_iter().collect() };
        Self { client, instance, namespaces }
    }

    /// Fails as a watch of this kind would, but at once.
    pub async fn probe(&self, kind: KindInfo) -> Result<(), kube::Error> {
        for namespace in &self.namespaces {
            self.api(kind, namespace.as_deref()).list_metadata(&ListParams::default().limit(1)).await?;
        }
        Ok(())
    }

    pub fn watch(&self) -> impl Stream<Item = Watched> + Unpin + use<> {
        let mut watches = Vec::new();
        for kind in kinds::ALL {
            watches.extend(
                self.namespaces
                    .iter()
                    .map(|namespace| self.watch_one(kind.info(), namespace.clone()).boxed()),
            );
        }
        let (expected, mut listed) = (watches.len(), BTreeSet::new());
        stream::select_all(watches).flat_map(move |event| {
            let completes = matches!(&event, Watched::Listed { kind, namespace, .. }
                if listed.insert((*kind, namespace.clone())) && listed.len() == expected);
            stream::iter([Some(event), completes.then_some(Watched::Synced)].into_iter().flatten())
        })
    }

    fn watch_one(&self, kind: KindInfo, namespace: Option<String>) -> impl Stream<Item = Watched> + use<> {
        let mut uids = BTreeSet::new();
        let events =
            watcher(self.api(kind, namespace.as_deref()), watcher::Config::default()).default_backoff();
        events.filter_map(move |event| {
            std::future::ready(match event {
                Ok(watcher::Event::Init) => {
                    uids.clear();
                    None
                }
                Ok(watcher::Event::InitApply(raw)) => {
                    uids.extend(raw.metadata.uid.clone());
                    Some(Watched::Applied(Box::new(object(kind.name, raw))))
                }
                Ok(watcher::Event::InitDone) => Some(Watched::Listed {
                    kind: kind.name,
                    namespace: namespace.clone(),
                    uids: std::mem::take(&mut uids),
                }),
                Ok(watcher::Event::Apply(raw)) => Some(Watched::Applied(Box::new(object(kind.name, raw)))),
                Ok(watcher::Event::Delete(raw)) => {
                    let Object { key, uid, .. } = object(kind.name, raw);
                    Some(Watched::Deleted { key, uid })
                }
                Err(error) => {
                    tracing::warn!(kind = kind.name, %error, "the watch failed, and will resume");
                    None
                }
            })
        })
    }

    fn api(&self, kind: KindInfo, namespace: Option<&str>) -> Api<DynamicObject> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &api_resource(kind)),
            None => Api::all_with(self.client.clone(), &api_resource(kind)),
        }
    }

    fn api_of(&self, key: &Key) -> Result<Api<DynamicObject>, ClusterError> {
        Ok(self.api(info(key)?, Some(&key.namespace)))
    }
}

#[async_trait]
impl Cluster for Kubernetes {
    async fn get(&self, key: &Key) -> Result<Option<Object>, ClusterError> {
        Ok(call(self.api_of(key)?.get_opt(&key.name)).await?.map(|raw| object(key.kind, raw)))
    }

    async fn write_status(&self, current: &Object, status: &Status) -> Result<Object, ClusterError> {
        let key = &current.key;
        let mut body = DynamicObject::new(&key.name, &api_resource(info(key)?))
            .data(json!({"status": without_nulls(json!(status))}));
        body.metadata.uid = Some(current.uid.clone());
        body.metadata.resource_version = Some(current.resource_version.clone());
        let written = call(self.api_of(key)?.replace_status(&key.name, &post_params(), &body)).await?;
        let written = object(key.kind, written);
        // An older CRD drops the fields that it does not know, and a token lost so would be lost for good.
        if written.status != *status {
            let advice = "the API server did not keep the whole status; apply the CRDs of this version";
            return Err(ClusterError::Unavailable(advice.to_owned()));
        }
        Ok(written)
    }

    async fn write_finalizers(
        &self,
        current: &Object,
        finalizers: &[String],
    ) -> Result<Object, ClusterError> {
        let key = &current.key;
        let patch = Patch::Merge(json!({"metadata": {
            "resourceVersion": current.resource_version,
            "finalizers": finalizers,
        }}));
        let params = PatchParams { field_manager: Some(MANAGER.to_owned()), ..PatchParams::default() };
        Ok(object(key.kind, call(self.api_of(key)?.patch(&key.name, &params, &patch)).await?))
    }

    /// Each Event stands alone: kube's `Recorder` folds repeats of a reason into the first note.
    async fn publish(&self, key: &Key, uid: Option<&str>, event: &Event) {
        let body = KubeEvent {
            metadata: ObjectMeta { generate_name: Some(format!("{MANAGER}-")), ..ObjectMeta::default() },
            event_time: Some(MicroTime(jiff::Timestamp::now())),
            regarding: Some(ObjectReference {
                api_version: Some(format!("{GROUP}/{VERSION}")),
                kind: Some(key.kind.to_owned()),
                namespace: Some(key.namespace.clone()),
                name: Some(key.name.clone()),
                uid: uid.map(str::to_owned),
                ..ObjectReference::default()
            }),
            type_: Some(if event.warning { "Warning" } else { "Normal" }.to_owned()),
            reason: Some(event.reason.clone()),
            note: Some(shorten(&event.note, MAX_NOTE)),
            action: Some("Reconcile".to_owned()),
            reporting_controller: Some(MANAGER.to_owned()),
            reporting_instance: Some(self.instance.clone()),
            ..KubeEvent::default()
        };
        let events: Api<KubeEvent> = Api::namespaced(self.client.clone(), &key.namespace);
        match tokio::time::timeout(EVENT_DEADLINE, events.create(&post_params(), &body)).await {
            Ok(Ok(_)) => {}
            Ok(Err(error)) => tracing::warn!(%error, "cannot publish an Event"),
            Err(_) => tracing::warn!("publishing an Event timed out"),
        }
    }
}

async fn call<T>(request: impl Future<Output = Result<T, kube::Error>>) -> Result<T, ClusterError> {
    match tokio::time::timeout(CALL_DEADLINE, request).await {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(kube::Error::Api(status))) if status.is_conflict() || status.is_not_found() => {
            Err(ClusterError::Stale)
        }
        Ok(Err(error)) => Err(ClusterError::Unavailable(error.to_string())),
        Err(_) => Err(ClusterError::Unavailable("the API server did not answer in time".to_owned())),
    }
}

fn post_params() -> PostParams {
    PostParams { field_manager: Some(MANAGER.to_owned()), ..PostParams::default() }
}

fn info(key: &Key) -> Result<KindInfo, ClusterError> {
    let unknown = || ClusterError::Unavailable(format!("there is no kind {}", key.kind));
    kinds::by_name(key.kind).map(|kind| kind.info()).ok_or_else(unknown)
}

fn api_resource(kind: KindInfo) -> ApiResource {
    ApiResource {
        group: GROUP.to_owned(),
        version: VERSION.to_owned(),
        api_version: format!("{GROUP}/{VERSION}"),
        kind: kind.name.to_owned(),
        plural: kind.plural.to_owned(),
    }
}

fn object(kind: &'static str, raw: DynamicObject) -> Object {
    let DynamicObject { metadata, mut data, .. } = raw;
    let mut part = |name| data.get_mut(name).map_or_else(|| json!({}), Value::take);
    let (spec, status) = (part("spec"), serde_path_to_error::deserialize::<_, Status>(part("status")));
    Object {
        key: Key {
            kind,
            namespace: metadata.namespace.unwrap_or_default(),
            name: metadata.name.unwrap_or_default(),
        },
        uid: metadata.uid.unwrap_or_default(),
        resource_version: metadata.resource_version.unwrap_or_default(),
        generation: metadata.generation.unwrap_or_default(),
        deleting: metadata.deletion_timestamp.is_some(),
        finalizers: metadata.finalizers.unwrap_or_default(),
        spec,
        unreadable_status: status.as_ref().err().map(ToString::to_string),
        status: status.unwrap_or_default(),
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(members) => members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, without_nulls(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
