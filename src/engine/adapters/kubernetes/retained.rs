//! The UIDs of objects that left their resource without tagging it as released, as AWS could not be reached.
//!
//! The tags of such a resource look like those of a cluster that was lost. Only this record keeps the next
//! object of that name from taking it for one that it made, and may delete.

use kube::{
    Api, Client,
    api::{DynamicObject, Patch, PatchParams},
};
use serde_json::json;

use super::{api_of_kind, call, needed, post_params};
use crate::{
    api::{GROUP, VERSION, controller_info},
    engine::ports::ClusterError,
    plan::Failure,
};

/// The ControllerInfo whose annotations hold the record.
const NAME: &str = "retained";

pub async fn note(client: &Client, uid: &str) -> Result<(), ClusterError> {
    let metadata = json!({"name": NAME, "annotations": {annotation(uid): ""}});
    let body = json!({"apiVersion": format!("{GROUP}/{VERSION}"), "kind": controller_info::KIND, "metadata": metadata});
    let api = api(client);
    let write = async {
        match api.patch(NAME, &PatchParams::default(), &Patch::Merge(&body)).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => api
                .create(
                    &post_params(),
                    &serde_json::from_value(body.clone()).map_err(kube::Error::SerdeError)?,
                )
                .await
                .map(drop),
            Err(kube::Error::Api(status)) if is_for_good(status.code) => {
                tracing::warn!(error = status.message, "cannot record that a resource was retained");
                Ok(())
            }
            other => other.map(drop),
        }
    };
    call(write).await
}

pub async fn holds(client: &Client, uid: &str) -> Result<bool, Failure> {
    let lead = "nothing is bound until it is known whether an earlier object retained it";
    let record = needed(lead, api(client).get_opt(NAME)).await?;
    Ok(record.and_then(|it| it.metadata.annotations).is_some_and(|all| all.contains_key(&annotation(uid))))
}

/// Forbidden, or the record is full. Neither may keep an object from going.
fn is_for_good(code: u16) -> bool {
    code == 403 || code == 422
}

fn annotation(uid: &str) -> String {
    format!("retained.{GROUP}/{uid}")
}

fn api(client: &Client) -> Api<DynamicObject> {
    api_of_kind(client, controller_info::KIND, controller_info::PLURAL, None)
}
