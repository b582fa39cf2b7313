//! Steps that the tests of many kinds take.

use serde_json::Value;
use stayput::api::ConditionType;

use crate::harness::World;

/// Applies the object, and returns its ID once it is Ready.
#[track_caller]
pub fn ready(world: &World, object: &str, spec: Value) -> String {
    world.apply(object, spec);
    world.await_ready(object)
}

#[track_caller]
pub fn edit(world: &World, object: &str, spec: Value) {
    world.edit(object, spec);
    world.await_ready(object);
}

/// Waits until one of the object's conditions says all of this.
#[track_caller]
pub fn await_message(world: &World, object: &str, parts: &[&str]) {
    world.await_status(object, &format!("to say {parts:?}"), |status| {
        let conditions =
            [ConditionType::Ready, ConditionType::Drifted].map(|r#type| status.condition(r#type));
        conditions.iter().flatten().any(|condition| parts.iter().all(|part| condition.message.contains(part)))
    });
}
