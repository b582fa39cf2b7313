//! The calls to Cloud Control, and what its answers mean.

use aws_sdk_cloudcontrol::types::{Operation, OperationStatus, ProgressEvent};
use futures::TryFutureExt;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::descriptor::Descriptor;
use crate::{
    aws::{Aws, OrMissing, required},
    plan::{Effect, Failure, FailureClass, Outcome, Ownership, Remains},
};

pub const READ_ACTIONS: [&str; 3] = [GET, POLL, LIST];
pub const WRITE_ACTIONS: [&str; 3] = [CREATE, DELETE, UPDATE];
const CREATE: &str = "cloudformation:CreateResource";
const DELETE: &str = "cloudformation:DeleteResource";
const GET: &str = "cloudformation:GetResource";
const LIST: &str = "cloudformation:ListResources";
const POLL: &str = "cloudformation:GetResourceRequestStatus";
const UPDATE: &str = "cloudformation:UpdateResource";

/// The model; `None` if there is no such resource.
pub async fn get(aws: &Aws, of: &Descriptor, id: &str) -> Result<Option<Value>, Failure> {
    aws.await_service(GET, of.service()).await?;
    let call = aws.cloud_control.get_resource().type_name(&of.type_name).identifier(id);
    let answer =
        aws.read(GET, call.send()).await.or_missing("ResourceNotFoundException").map_err(reclassified)?;
    let Some(answer) = answer else { return Ok(None) };
    let text =
        required(answer.resource_description.and_then(|it| it.properties), "the resource's properties")?;
    let model = serde_json::from_str(&text).ok().filter(Value::is_object);
    required(model, "a model that can be read").map(Some)
}

/// The identifiers. `parent` holds the properties that say where to list.
pub async fn list(aws: &Aws, of: &Descriptor, parent: &Map<String, Value>) -> Result<Vec<String>, Failure> {
    aws.await_service(LIST, of.service()).await?;
    let model = (!parent.is_empty()).then(|| json!(parent).to_string());
    let call = aws.cloud_control.list_resources().type_name(&of.type_name).set_resource_model(model);
    let listed = aws.read_pages(
        LIST,
        |token| call.clone().set_next_token(token).send(),
        |page| (page.resource_descriptions, page.next_token),
    );
    // A parent that is gone has no children.
    let listed = listed.await.or_missing("ResourceNotFoundException").map_err(reclassified)?;
    Ok(listed.into_iter().flatten().filter_map(|resource| resource.identifier).collect())
}

pub async fn create(aws: &Aws, of: &Descriptor, token: &str, model: &Value) -> Outcome {
    let call = aws.cloud_control.create_resource().type_name(&of.type_name).client_token(token);
    let call = aws.write(CREATE, call.desired_state(model.to_string()).send());
    begin(aws, of, CREATE, call.map_ok(|answer| answer.progress_event)).await
}

pub async fn update(aws: &Aws, of: &Descriptor, token: &str, id: &str, patch: &[Value]) -> Outcome {
    let call = aws.cloud_control.update_resource().type_name(&of.type_name).client_token(token);
    let call = aws.write(UPDATE, call.identifier(id).patch_document(json!(patch).to_string()).send());
    begin(aws, of, UPDATE, call.map_ok(|answer| answer.progress_event)).await
}

pub async fn delete(aws: &Aws, of: &Descriptor, token: &str, id: &str) -> Outcome {
    let call = aws.cloud_control.delete_resource().type_name(&of.type_name).client_token(token);
    let call = aws.write(DELETE, call.identifier(id).send());
    begin(aws, of, DELETE, call.map_ok(|answer| answer.progress_event)).await
}

pub async fn poll(aws: &Aws, of: &Descriptor, request: &str) -> Result<Outcome, Failure> {
    let call = aws.cloud_control.get_resource_request_status().request_token(request);
    let answer = aws
        .read(POLL, call.send())
        .await
        .or_missing("RequestTokenNotFoundException")
        .map_err(reclassified)?;
    let Some(answer) = answer else {
        let message = format!("AWS has forgotten the request {request}, so what became of it is not known");
        return Ok(Outcome::of_failed_call(Failure::new(FailureClass::Unknown, message)));
    };
    let mut event = required(answer.progress_event, "a progress event")?;
    let hooks = answer
        .hooks_progress_event
        .into_iter()
        .flatten()
        .filter(|hook| hook.hook_status() == Some("HOOK_COMPLETE_FAILED"));
    let notes = Vec::from_iter(
        event.status_message.take().into_iter().chain(hooks.filter_map(|hook| hook.hook_status_message)),
    );
    event.status_message = (!notes.is_empty()).then(|| notes.join("; "));
    outcome(of, event)
}

/// Sends a write once its service has room, and says what the first answer means.
async fn begin(
    aws: &Aws,
    of: &Descriptor,
    action: &'static str,
    call: impl Future<Output = Result<Option<ProgressEvent>, Failure>>,
) -> Outcome {
    let answer = aws.await_service(action, of.service()).and_then(|()| call).await;
    match answer.and_then(|event| outcome(of, required(event, "a progress event")?)) {
        Ok(outcome) => outcome,
        // The token has been used, and the message ends with the request that it began.
        Err(failure) if failure.has_code("ClientTokenConflictException") => {
            match failure.message.rsplit_once("RequestToken") {
                Some((_, rest)) => {
                    let request = rest.trim_matches(|it: char| !it.is_ascii_alphanumeric()).to_owned();
                    Outcome::Running { request, retry_after: None, note: None }
                }
                None => Outcome::of_failed_call(Failure { class: FailureClass::Unknown, ..failure }),
            }
        }
        Err(failure) => Outcome::of_failed_call(reclassified(failure)),
    }
}

/// The event's model is never looked at, as it may hold secrets.
fn outcome(of: &Descriptor, event: ProgressEvent) -> Result<Outcome, Failure> {
    let is_create = event.operation == Some(Operation::Create);
    Ok(match required(event.operation_status.as_ref(), "the request's status")? {
        OperationStatus::Success if is_create => {
            Outcome::Done { id: Some(required(event.identifier, "the new resource's identifier")?) }
        }
        OperationStatus::Success => Outcome::DONE,
        OperationStatus::Failed | OperationStatus::CancelComplete => failed(of, event),
        _ => Outcome::Running {
            request: required(event.request_token, "the request's token")?,
            retry_after: event.retry_after.and_then(|at| Timestamp::from_nanosecond(at.as_nanos()).ok()),
            note: event.status_message.filter(|note| !note.is_empty()),
        },
    })
}

fn failed(of: &Descriptor, event: ProgressEvent) -> Outcome {
    let code = event.error_code.as_ref().map_or("Cancelled", |code| code.as_str());
    let (action, class) = match event.operation {
        Some(Operation::Create) => (CREATE, class_of(code)),
        // It is gone already, or too new to be seen. The next read tells which.
        Some(Operation::Delete) if code == "NotFound" => (DELETE, Some(FailureClass::Busy)),
        Some(Operation::Delete) => (DELETE, class_of(code)),
        _ => (UPDATE, class_of(code)),
    };
    let has_id = event.identifier.is_some();
    let remains = match code {
        "AlreadyExists" | "ResourceConflict" => Remains::Strangers,
        // A resource with nothing but its ID to be known by cannot be cleared away if it turns up later.
        "InvalidRequest" | "ServiceLimitExceeded" if !has_id || of.ownership != Ownership::StatusOnly => {
            Remains::Unlikely
        }
        // A handler may leave the ID out only if it has failed at its first step.
        "AccessDenied" | "InvalidCredentials" | "NotFound" | "Throttling" if !has_id => Remains::Unlikely,
        _ => Remains::Possible,
    };
    let message = event.status_message.clone().unwrap_or_else(|| "AWS gives no reason".to_owned());
    let failure = Failure {
        action: Some(action),
        code: Some(code.to_owned()),
        request_id: event.request_token.clone(),
        ..Failure::new(class.unwrap_or(FailureClass::Rejected), message)
    };
    Outcome::Failed { failure, effect: Effect::Partial { unproven_id: event.identifier, remains } }
}

/// The class of a handler's error code; `None` where it says no more than that AWS refused.
fn class_of(code: &str) -> Option<FailureClass> {
    Some(match code {
        "AccessDenied" | "InvalidCredentials" | "UnauthorizedTaggingOperation" => FailureClass::Denied,
        "AlreadyExists" => FailureClass::NameTaken,
        "ConcurrentOperation" => FailureClass::InProgress,
        "ConcurrentModification" | "ResourceConflict" | "Throttling" => FailureClass::Busy,
        "HandlerFailure"
        | "HandlerInternalFailure"
        | "InternalFailure"
        | "NetworkFailure"
        | "NotStabilized"
        | "PrivateType"
        | "ServiceInternalError"
        | "ServiceTimeout" => FailureClass::Unknown,
        "NotFound" => FailureClass::NotFound,
        "NotUpdatable" => FailureClass::NotUpdatable,
        "TypeNotFound" => FailureClass::Rejected,
        _ => return None,
    })
}

/// Cloud Control gives nearly every error the status 400, and may wrap a handler's code in its own.
fn reclassified(failure: Failure) -> Failure {
    let inner = failure
        .message
        .rsplit_once("HandlerErrorCode: ")
        .and_then(|(_, rest)| rest.split(|it: char| !it.is_ascii_alphabetic()).next());
    let outer = failure.code.as_deref().and_then(|code| code.strip_suffix("Exception"));
    let class = outer.and_then(class_of).or(inner.and_then(class_of));
    Failure { class: class.unwrap_or(failure.class), ..failure }
}
