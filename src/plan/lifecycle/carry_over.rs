//! A replacement starts from the present value of what the spec leaves to others, such as a capacity.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::{Map, Value, json};

use crate::{
    api::{Reason, Status},
    plan::{
        context::Context,
        diff::{fields::top_level, ignore::is_ignored},
        model::capabilities::{Capabilities, IdSource},
        outcome::decision::{Decision, Flow},
    },
};

/// The spec with the fields that a replacement under way takes over; `None` if there are none.
pub fn with_carried_over(
    kind: &Capabilities,
    written: &Value,
    ignored: &[String],
    status: &Status,
) -> Option<Value> {
    let (mut spec, mut fields) = (written.as_object()?.clone(), carried_over(status)?);
    // A name could be that of another kind's resource too.
    if let Some((old, new)) = status.previous_id().zip(status.id.as_ref())
        && kind.id == IdSource::Aws
    {
        fields.values_mut().for_each(|field| repoint(field, old, new));
    }
    spec.extend(left_to_others(fields, written, ignored));
    Some(spec.into())
}

fn carried_over(status: &Status) -> Option<Map<String, Value>> {
    serde_json::from_str(status.carried_over.as_ref()?).ok()
}

/// What referred to the old resource itself, as a group's rule may, refers to the new one.
fn repoint(value: &mut Value, old: &str, new: &str) {
    match value {
        Value::Object(members) if members.get("id").is_some_and(|id| id == old) => {
            *value = json!({"id": new});
        }
        Value::Object(members) => members.values_mut().for_each(|member| repoint(member, old, new)),
        Value::Array(items) => items.iter_mut().for_each(|item| repoint(item, old, new)),
        _ => {}
    }
}

fn left_to_others(mut fields: Map<String, Value>, spec: &Value, ignored: &[String]) -> Map<String, Value> {
    fields.retain(|name, _| spec.get(name).is_none_or(Value::is_null) || is_ignored(ignored, name));
    fields
}

/// What to store in `status.carriedOver` when this resource is replaced.
pub fn choose(cx: &Context<'_>, id: &str) -> Flow<Option<String>> {
    let present = cx.all_attributes(id)?;
    if let Some(field) = present.unportable {
        let message =
            format!("the new resource would lack the {field} of {id}; give it in the spec, or \"\" for none");
        return Break(Decision::stall(Reason::ReplacementConflict, message));
    }
    let mut fields =
        left_to_others(present.portable.clone(), &cx.input.object.spec.unpack(), &cx.common.ignore_fields);
    for reverted in &cx.desired()?.reverted {
        fields.remove(reverted);
    }
    Continue((!fields.is_empty()).then(|| Value::Object(fields).to_string()))
}

/// Leaves the fields to others again. They never were in the spec, so nothing is released.
pub fn end(cx: &Context<'_>, status: &mut Status) {
    let Some(fields) = carried_over(status) else { return };
    let fields = left_to_others(fields, &cx.input.object.spec.unpack(), &cx.common.ignore_fields);
    status.applied.retain(|path, _| !fields.contains_key(top_level(path)));
    status.carried_over = None;
}
