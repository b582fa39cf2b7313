//! SIGKILL around the writes of a rename.

use serde_json::{Value, json};
use stayput::api::{Status, ownership};

use super::driver::{Scenario, Writes, crash_at_every_write, crash_each_kind};
use crate::{
    conformance::{example::name_of, hand::Settings, stage::Stage},
    harness::is_long_run,
};

/// One kind that is known by its ID and refers to itself, and one that is known by its name. A long run takes all.
const ALWAYS: [&str; 2] = ["SecurityGroup", "IamRole"];

#[test]
fn a_rename_survives_a_kill_before_and_after_each_write() {
    crash_each_kind("moves", |kind| is_long_run() || ALWAYS.contains(&kind), crash);
}

fn crash(stage: &mut Stage) -> usize {
    let id = stage.await_settled().id.unwrap();
    let start = stage.hand.read(&id).settings(|_| true);
    let (mut here, mut there) = (stage.example.subject.clone(), renamed(&stage.example.subject));
    there["spec"]["movedFrom"] = json!({"name": here["metadata"]["name"]});
    here["spec"]["movedFrom"] = json!({"name": "renamed"});
    if stage.kind.capabilities().named {
        let name = json!(stage.hand.read(&id).listed.meta.name);
        (here["spec"]["name"], there["spec"]["name"]) = (name.clone(), name);
    }

    // Each run starts where the last has ended, and goes to the other name.
    let ends = |stage: &Stage| match stage.world.try_get(&stage.subject) {
        Some(_) => (&here, &there),
        None => (&there, &here),
    };
    let rename = Scenario {
        name: "rename",
        set_up: &|_| (),
        act: &|stage| rename(stage, ends(stage)),
        is_over: &|stage| holder(stage, [&here, &there], &id).is_some(),
        creates: 0,
        check: &|stage| {
            let status = holder(stage, [&here, &there], &id).unwrap();
            assert_eq!((status.id.as_ref(), status.adopted, status.last_drift), (Some(&id), false, None));
            assert_eq!(stage.hand.read(&id).settings(|_| true), start);
            Settings::new()
        },
    };
    let crashes = crash_at_every_write(stage, Writes::All, &[rename]);
    if stage.world.try_get(&stage.subject).is_none() {
        self::rename(stage, (&there, &here));
        stage.world.eventually("the way back", || holder(stage, [&here, &there], &id).is_some());
    }
    crashes
}

/// The manifest under another name, which its references to itself take too.
fn renamed(manifest: &Value) -> Value {
    let (kind, name) = (&manifest["kind"], &manifest["metadata"]["name"]);
    let mut text = manifest.to_string();
    text = text.replace(
        &format!(r#"{{"kind":{kind},"name":{name}}}"#),
        &format!(r#"{{"kind":{kind},"name":"renamed"}}"#),
    );
    if kind == "SecurityGroup" {
        text = text.replace(
            &format!(r#""securityGroups":[{{"name":{name}}}]"#),
            r#""securityGroups":[{"name":"renamed"}]"#,
        );
    }
    let mut renamed: Value = serde_json::from_str(&text).unwrap();
    renamed["metadata"]["name"] = json!("renamed");
    renamed
}

fn rename(stage: &Stage, (old, new): (&Value, &Value)) {
    stage.world.try_apply(new).unwrap();
    stage.world.delete(&name_of(old));
}

/// The status of the only object that is left, once it is Ready and the resource is tagged as its own.
fn holder(stage: &Stage, manifests: [&Value; 2], id: &str) -> Option<Status> {
    let left =
        Vec::from_iter(manifests.map(name_of).into_iter().filter(|it| stage.world.try_get(it).is_some()));
    let [object] = &left[..] else { return None };
    let status: Status = serde_json::from_value(stage.world.try_get(object)?["status"].take()).unwrap();
    let binding = ownership::binding(status.uid.as_ref()?, id);
    let is_tagged =
        stage.world.resources_of(object).iter().any(|it| it.tag(ownership::BINDING) == Some(&binding));
    (is_tagged && status.is_ready() && status.follows.is_none() && status.pending_operation.is_none())
        .then_some(status)
}
