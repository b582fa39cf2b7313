//! A replacement starts from the present value of what the spec leaves to others, such as a capacity.

use serde_json::{Map, Value};

use super::{
    Scope,
    fields::top_level,
    ignore::is_ignored,
    planner::{Flow, Planner},
};
use crate::api::Status;

/// The spec with the fields that a replacement under way takes over; `None` if there are none.
pub fn with_carried_over(written: &Value, ignored: &[String], status: &Status) -> Option<Value> {
    let mut spec = written.as_object()?.clone();
    spec.extend(left_to_others(carried_over(status)?, written, ignored));
    Some(spec.into())
}

fn carried_over(status: &Status) -> Option<Map<String, Value>> {
    serde_json::from_str(status.carried_over.as_ref()?).ok()
}

fn left_to_others(mut fields: Map<String, Value>, spec: &Value, ignored: &[String]) -> Map<String, Value> {
    fields.retain(|name, _| spec.get(name).is_none_or(Value::is_null) || is_ignored(ignored, name));
    fields
}

impl Planner<'_> {
    /// What to store in `status.carriedOver` when this resource is replaced.
    pub(super) fn choose_carry_over(&mut self, scope: &Scope, id: &str) -> Flow<Option<String>> {
        let portable = self.all_settings_of(scope, id)?.portable.clone();
        let fields =
            left_to_others(portable, &self.facts.object.spec.unpack(), &self.common()?.ignore_fields);
        Flow::Continue((!fields.is_empty()).then(|| Value::Object(fields).to_string()))
    }

    /// Leaves the fields to others again. They never were in the spec, so nothing is released.
    pub(super) fn end_carry_over(&mut self) {
        let Some(fields) = carried_over(&self.status) else { return };
        let ignored = self.facts.common.map_or(&[][..], |common| &common.ignore_fields);
        let fields = left_to_others(fields, &self.facts.object.spec.unpack(), ignored);
        self.status.applied.retain(|path, _| !fields.contains_key(top_level(path)));
        self.status.carried_over = None;
    }
}
