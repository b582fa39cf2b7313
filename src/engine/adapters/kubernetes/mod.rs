//! The `Cluster` port on a real API server.

mod definitions;
mod outputs;
pub mod raw;
mod retained;
mod watch;
mod watches;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use async_trait::async_trait;
use k8s_openapi::{
    api::{
        core::v1::{ObjectReference, Secret},
        events::v1::Event as KubeEvent,
    },
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client, Resource,
    api::{ApiResource, DynamicObject, ListParams, ObjectMeta, Patch, PatchParams, PostParams},
    core::DynamicResourceScope,
};
use serde_json::json;

use self::raw::RawObject;
use crate::{
    api::{GROUP, Key, KindName, Object, SecretKey, Status, VERSION, account, without_nulls},
    engine::ports::{Cluster, ClusterError},
    kinds::{Registry, SharedRegistry},
    plan::{Destination, Event, Failure, FailureClass, Outputs, OutputsState, shorten},
};

const CALL_DEADLINE: Duration = Duration::from_secs(10);
const EVENT_DEADLINE: Duration = Duration::from_secs(2);
const MAX_NOTE: usize = 1024;
const MANAGER: &str = "stayput";

#[derive(Clone)]
pub struct Kubernetes {
    client: Client,
    /// This process, as Events name it.
    instance: String,
    /// `None` stands for all namespaces.
    namespaces: Vec<Option<String>>,
    /// The kinds to watch, in order, each with its plural.
    kinds: Vec<(KindName, String)>,
    following: Option<Following>,
}

/// How generated kinds are taken up as their CRDs come.
#[derive(Clone)]
pub struct Following {
    /// Where they are put.
    pub kinds: SharedRegistry,
    /// The only ones to take up; empty for all.
    pub wanted: Vec<KindName>,
}

impl Kubernetes {
    pub fn new(client: Client, kinds: &Registry, instance: String, namespaces: &[String]) -> Self {
        let named: BTreeSet<Option<String>> = namespaces.iter().cloned().map(Some).collect();
        let namespaces = if named.is_empty() { vec![None] } else { named.into_iter().collect() };
        let kinds = kinds.iter().map(|kind| (kind.name().clone(), kind.plural().to_owned()));
        let kinds = kinds.chain([(account::KIND.into(), account::PLURAL.to_owned())]).collect();
        Self { client, instance, namespaces, kinds, following: None }
    }

    /// With `None`, CRDs are not watched.
    pub fn following(self, following: Option<Following>) -> Self {
        Self { following, ..self }
    }

    /// Watches only some kinds.
    pub fn only(mut self, is_wanted: impl Fn(&str) -> bool) -> Self {
        self.kinds.retain(|(kind, _)| is_wanted(kind));
        self
    }

    /// The kinds whose CRD is missing. Fails as a watch would, but at once.
    ///
    /// A namespace in which nothing may be listed is passed over, unless all are like that: deleting a
    /// namespace deletes the rights in it.
    pub async fn missing_kinds(&self) -> Result<BTreeSet<KindName>, kube::Error> {
        let (mut missing, mut open, mut closed) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
        for (kind, namespace, api) in self.watched() {
            let listed = api.list(&ListParams::default().limit(1)).await;
            match (listed, namespace) {
                (Err(kube::Error::Api(status)), _) if status.code == 404 => drop(missing.insert(kind)),
                (Err(kube::Error::Api(status)), Some(namespace)) if status.is_forbidden() => {
                    closed.entry(namespace).or_insert(status);
                }
                (listed, namespace) => open.extend(listed.map(|_| namespace)?),
            }
        }
        for (namespace, status) in closed {
            if open.is_empty() || open.contains(&namespace) {
                return Err(kube::Error::Api(status));
            }
            tracing::warn!(namespace, "skipping a namespace in which nothing may be listed");
        }
        Ok(missing)
    }

    /// Each kind with each namespace that it is watched in.
    fn watched(&self) -> impl Iterator<Item = (KindName, Option<String>, Api<RawObject>)> {
        self.kinds.iter().flat_map(|(kind, plural)| self.places_of(kind, plural))
    }

    fn places_of(&self, kind: &KindName, plural: &str) -> Vec<(KindName, Option<String>, Api<RawObject>)> {
        let namespaces = if *kind == account::KIND { &[None] } else { &self.namespaces[..] };
        let place = |namespace: &Option<String>| {
            (kind.clone(), namespace.clone(), api_of_kind(&self.client, kind, plural, namespace.as_deref()))
        };
        namespaces.iter().map(place).collect()
    }

    fn plural(&self, kind: &KindName) -> Result<String, ClusterError> {
        let fixed = self.kinds.iter().find(|(name, _)| name == kind).map(|(_, plural)| plural.clone());
        let found = fixed.or_else(|| Some(self.following.as_ref()?.kinds.get(kind)?.plural().to_owned()));
        found.ok_or_else(|| ClusterError::Unavailable(format!("there is no kind {kind}")))
    }

    fn api_of(&self, key: &Key) -> Result<Api<RawObject>, ClusterError> {
        let namespace = Some(key.namespace.as_str()).filter(|namespace| !namespace.is_empty());
        Ok(api_of_kind(&self.client, &key.kind, &self.plural(&key.kind)?, namespace))
    }
}

#[async_trait]
impl Cluster for Kubernetes {
    async fn get(&self, key: &Key) -> Result<Option<Object>, ClusterError> {
        Ok(call(self.api_of(key)?.get_opt(&key.name)).await?.map(|raw| raw.parse(&key.kind)))
    }

    async fn write_status(&self, current: &Object, status: &Status) -> Result<Object, ClusterError> {
        let key = &current.key;
        let metadata =
            json!({"name": key.name, "uid": current.uid, "resourceVersion": current.resource_version});
        let body = json!({
            "apiVersion": format!("{GROUP}/{VERSION}"),
            "kind": key.kind,
            "metadata": metadata,
            "status": without_nulls(json!(status)),
        });
        let api = self.api_of(key)?;
        let written =
            call(api.replace_subresource("status", &key.name, &post_params(), &body)).await?.parse(&key.kind);
        // An older CRD drops the fields that it does not know, and a token lost so would be lost for good.
        if written.status != *status {
            let advice = "the API server did not keep the whole status; apply the CRDs of this version";
            return Err(ClusterError::Unavailable(advice.to_owned()));
        }
        Ok(written)
    }

    async fn write_conditions(&self, current: &Object, status: &Status) -> Result<Object, ClusterError> {
        // Sent whole, as the right to update status does not take in patches.
        let key = &current.key;
        let api: Api<DynamicObject> =
            api_of_kind(&self.client, &key.kind, &self.plural(&key.kind)?, Some(&key.namespace));
        let mut body = call(api.get(&key.name)).await?;
        body.metadata.resource_version = Some(current.resource_version.clone());
        body.data["status"]["observedGeneration"] = json!(status.observed_generation);
        body.data["status"]["conditions"] = json!(status.conditions);
        let api = self.api_of(key)?;
        Ok(call(api.replace_subresource("status", &key.name, &post_params(), &body)).await?.parse(&key.kind))
    }

    async fn note_retained(&self, uid: &str) -> Result<(), ClusterError> {
        retained::note(&self.client, uid).await
    }

    async fn was_retained(&self, uid: &str) -> Result<bool, Failure> {
        retained::holds(&self.client, uid).await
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
        Ok(call(self.api_of(key)?.patch(&key.name, &params, &patch)).await?.parse(&key.kind))
    }

    async fn kind_is_leaving(&self, key: &Key) -> Result<bool, Failure> {
        let plural =
            self.plural(&key.kind).map_err(|error| Failure::new(FailureClass::Busy, error.to_string()))?;
        let definitions: Api<CustomResourceDefinition> = Api::all(self.client.clone());
        let lead = "nothing is deleted until it is known that the kind's CRD is not being removed";
        let definition = needed(lead, definitions.get_metadata_opt(&format!("{plural}.{GROUP}"))).await?;
        Ok(definition.is_none_or(|definition| definition.metadata.deletion_timestamp.is_some()))
    }

    async fn read_secret(&self, namespace: &str, source: &SecretKey) -> Result<String, String> {
        let secrets: Api<Secret> = Api::namespaced(self.client.clone(), namespace);
        let secret =
            call(secrets.get_opt(&source.name)).await.map_err(|error| format!("cannot be read: {error}"))?;
        let value = secret.ok_or("does not exist")?.data.unwrap_or_default().remove(&source.key);
        let value = value.ok_or_else(|| format!("has no key {}", source.key))?;
        String::from_utf8(value.0).map_err(|_| format!("does not hold UTF-8 text under {}", source.key))
    }

    async fn read_outputs(&self, object: &Object, from: &Destination) -> Result<OutputsState, Failure> {
        outputs::read(&self.client, object, from).await
    }

    async fn write_outputs(
        &self,
        object: &Object,
        to: &Destination,
        version: Option<String>,
        data: Option<Outputs>,
    ) -> Result<(), Failure> {
        outputs::write(&self.client, object, to, version, data).await
    }

    /// Each Event stands alone: kube's `Recorder` folds repeats of a reason into the first note.
    async fn publish(&self, key: &Key, uid: Option<&str>, event: &Event) {
        let body = KubeEvent {
            metadata: ObjectMeta { generate_name: Some(format!("{MANAGER}-")), ..ObjectMeta::default() },
            event_time: Some(MicroTime(jiff::Timestamp::now())),
            regarding: Some(ObjectReference {
                api_version: Some(format!("{GROUP}/{VERSION}")),
                kind: Some(key.kind.to_string()),
                namespace: Some(key.namespace.clone()),
                name: Some(key.name.clone()),
                uid: uid.map(str::to_owned),
                ..ObjectReference::default()
            }),
            type_: Some(if event.warning { "Warning" } else { "Normal" }.to_owned()),
            reason: Some(event.reason.name().to_owned()),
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
        Ok(Err(error)) => Err(ClusterError::Unavailable(root_cause(&error))),
        Err(_) => Err(ClusterError::Unavailable("the API server did not answer in time".to_owned())),
    }
}

/// A call whose failure the object has to show. `lead` says what then cannot be done.
async fn needed<T>(lead: &str, request: impl Future<Output = Result<T, kube::Error>>) -> Result<T, Failure> {
    let (class, why) = match tokio::time::timeout(CALL_DEADLINE, request).await {
        Ok(Ok(answer)) => return Ok(answer),
        Ok(Err(kube::Error::Api(status))) if status.is_forbidden() => (FailureClass::Denied, status.message),
        Ok(Err(error)) => (FailureClass::Busy, error.to_string()),
        Err(_) => (FailureClass::Busy, "the API server did not answer in time".to_owned()),
    };
    Err(Failure::new(class, format!("{lead}: {why}")))
}

/// The API server's message, or else the failure underneath, such as "Too many open files".
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    let refusal = chain.clone().find_map(|error| match error.downcast_ref() {
        Some(kube::Error::Api(status)) => Some(status.message.clone()),
        _ => None,
    });
    refusal.or_else(|| chain.last().map(ToString::to_string)).unwrap_or_default()
}

fn post_params() -> PostParams {
    PostParams { field_manager: Some(MANAGER.to_owned()), ..PostParams::default() }
}

pub fn api_of_kind<K: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>>(
    client: &Client,
    kind: &str,
    plural: &str,
    namespace: Option<&str>,
) -> Api<K> {
    let resource = api_resource(kind, plural);
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}

fn api_resource(kind: &str, plural: &str) -> ApiResource {
    ApiResource {
        group: GROUP.to_owned(),
        version: VERSION.to_owned(),
        api_version: format!("{GROUP}/{VERSION}"),
        kind: kind.to_owned(),
        plural: plural.to_owned(),
    }
}
