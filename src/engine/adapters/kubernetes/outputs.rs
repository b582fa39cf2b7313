//! The ConfigMaps that hold objects' outputs.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::ConfigMap as KubeConfigMap, apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{
    Api,
    api::{DeleteParams, ObjectMeta, Preconditions},
};

use super::{needed, post_params};
use crate::{
    api::{GROUP, Object, VERSION},
    plan::{ConfigMap, Failure, FailureClass},
};

/// An earlier object of the same kind and name counts as the same owner, as it does in AWS.
pub async fn read(api: &Api<KubeConfigMap>, object: &Object, name: &str) -> Result<ConfigMap, Failure> {
    let Some(present) = call(name, api.get_opt(name)).await? else { return Ok(ConfigMap::Absent) };
    let is_us = |owner: &OwnerReference| {
        owner.api_version.split('/').next() == Some(GROUP)
            && owner.kind == *object.key.kind
            && owner.name == object.key.name
    };
    let Some(owner) = present.metadata.owner_references.into_iter().flatten().find(is_us) else {
        return Ok(ConfigMap::Foreign);
    };
    Ok(ConfigMap::Ours {
        version: present.metadata.resource_version.unwrap_or_default(),
        // What an earlier object wrote is written again, or it would be collected as garbage.
        data: present.data.filter(|_| owner.uid == object.uid).unwrap_or_default(),
    })
}

pub async fn write(
    api: &Api<KubeConfigMap>,
    object: &Object,
    name: &str,
    version: Option<String>,
    data: Option<BTreeMap<String, String>>,
) -> Result<(), Failure> {
    if data.is_none() {
        let params =
            DeleteParams::default().preconditions(Preconditions { resource_version: version, uid: None });
        return call(name, api.delete(name, &params)).await.map(drop);
    }
    let owner = OwnerReference {
        api_version: format!("{GROUP}/{VERSION}"),
        kind: object.key.kind.to_string(),
        name: object.key.name.clone(),
        uid: object.uid.clone(),
        controller: Some(true),
        ..OwnerReference::default()
    };
    let mut body = match version {
        // Other people's labels and annotations stay.
        Some(_) => call(name, api.get(name)).await?,
        None => KubeConfigMap {
            metadata: ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() },
            ..KubeConfigMap::default()
        },
    };
    body.metadata.owner_references = Some(vec![owner]);
    body.metadata.resource_version = version;
    body.data = data;
    match body.metadata.resource_version {
        Some(_) => call(name, api.replace(name, &post_params(), &body)).await.map(drop),
        None => call(name, api.create(&post_params(), &body)).await.map(drop),
    }
}

async fn call<T>(name: &str, request: impl Future<Output = Result<T, kube::Error>>) -> Result<T, Failure> {
    let lead = format!("cannot keep the outputs in the ConfigMap {name}");
    needed(&lead, request).await.map_err(|mut failure| {
        if failure.class == FailureClass::Denied {
            failure.message += "; the chart grants this with rbac.writeConfigMaps";
        }
        failure
    })
}
