//! One version of an object, kept as text while it is at rest: one allocation instead of a tree of them.

use std::sync::Arc;

use crate::api::{Object, account, without_nulls};

#[derive(Clone)]
pub enum Cached {
    Whole(Arc<Object>),
    Packed(Arc<str>),
}

impl Cached {
    pub fn new(object: &Object) -> Self {
        match is_at_rest(object).then(|| pack(object)).flatten() {
            Some(text) => Self::Packed(text.into()),
            None => Self::Whole(Arc::new(object.clone())),
        }
    }

    pub fn get(&self) -> Arc<Object> {
        match self {
            Self::Whole(object) => Arc::clone(object),
            // `pack` has parsed this very text.
            Self::Packed(text) => Arc::new(serde_json::from_str(text).unwrap_or_default()),
        }
    }

    /// Whether one is a clone of the other, which takes no parsing to tell.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Whole(one), Self::Whole(other)) => Arc::ptr_eq(one, other),
            (Self::Packed(one), Self::Packed(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }

    /// `None` only for an object at rest, so that a search for work in progress unpacks nothing.
    pub fn in_work(&self) -> Option<&Arc<Object>> {
        match self {
            Self::Whole(object) => Some(object),
            Self::Packed(_) => None,
        }
    }
}

/// Whether it is Ready with a resource of its own, and has nothing under way or to report.
fn is_at_rest(object: &Object) -> bool {
    let status = &object.status;
    object.key.kind != account::KIND
        && object.is_ready()
        && !object.deleting
        && status.id.is_some()
        && !(status.unclaimed || status.setting_up || status.is_stalled())
        && status.pending_operation.is_none()
        && status.previous.is_none()
        && status.hold.is_none()
        && status.drift.is_empty()
        && status.duplicates.is_empty()
}

/// `None` if the text would not give the same object back.
fn pack(object: &Object) -> Option<String> {
    let text = without_nulls(serde_json::to_value(object).ok()?).to_string();
    (serde_json::from_str::<Object>(&text).ok()? == *object).then_some(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::Packed;

    #[test]
    fn only_an_object_at_rest_is_packed_and_each_comes_back_whole() {
        let ready = json!({
            "type": "Ready", "status": "True", "reason": "Available", "message": "", "observedGeneration": 0,
            "lastTransitionTime": "2026-01-01T00:00:00.123Z",
        });
        let status = json!({"id": "vpc-1", "conditions": [ready], "applied": {"a": "list"}, "inherited": []});
        let at_rest = Object {
            spec: Packed::new(&json!({"text": "\"\n", "none": null})),
            status: serde_json::from_value(status).unwrap(),
            ..Object::default()
        };
        let (edited, deleted) =
            (Object { generation: 1, ..at_rest.clone() }, Object { deleting: true, ..at_rest.clone() });
        for (object, is_packed) in [(at_rest, true), (edited, false), (deleted, false)] {
            let cached = Cached::new(&object);
            assert_eq!((cached.in_work().is_none(), &*cached.get()), (is_packed, &object));
        }
    }
}
