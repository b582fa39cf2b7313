//! SIGKILL around the writes that adopt a resource, and those that let it go again.

use serde_json::{Value, json};
use stayput::api::ownership;

use super::driver::{Scenario, Writes, crash_at_every_write, crash_each_kind};
use crate::{
    conformance::{hand::Settings, stage::Stage},
    harness::is_long_run,
};

/// One kind that is known by its ID and one by its name. A long run takes all.
const ALWAYS: [&str; 2] = ["Vpc", "IamRole"];

#[test]
fn adoption_and_release_survive_a_kill_before_and_after_each_write() {
    crash_each_kind("adoption", |kind| is_long_run() || ALWAYS.contains(&kind), crash);
}

fn crash(stage: &mut Stage) -> usize {
    let id = stage.await_settled().id.unwrap();
    let mut adopting = stage.example.subject.clone();
    adopting["spec"]["adopt"] = json!({"id": id});
    adopting["spec"]["deletionPolicy"] = json!("Retain");
    let start = stage.hand.read(&id).settings(|_| true);
    let assert_intact = |stage: &Stage| {
        assert_eq!(stage.resources(), [id.as_str()]);
        assert_eq!(stage.hand.read(&id).settings(|_| true), start);
        Settings::new()
    };

    let release = Scenario {
        name: "release",
        set_up: &|stage| ensure_applied(stage, &adopting),
        act: &|stage| stage.world.delete(&stage.subject),
        is_over: &|stage| stage.world.try_get(&stage.subject).is_none(),
        creates: 0,
        check: &|stage| {
            assert_eq!(stage.hand.read(&id).listed.meta.tag(ownership::BINDING), Some(ownership::RELEASED));
            assert_intact(stage)
        },
    };
    let adopt = Scenario {
        name: "adopt",
        set_up: &|stage| ensure_unmanaged(stage, &id),
        act: &|stage| stage.world.try_apply(&adopting).unwrap(),
        is_over: &|stage| stage.settled().is_some(),
        creates: 0,
        check: &|stage| {
            assert_eq!(stage.read_subject().listed.meta.token(), Some(ownership::ADOPTED));
            assert!(stage.await_settled().adopted);
            assert_intact(stage)
        },
    };
    let crashes = crash_at_every_write(stage, Writes::All, &[release, adopt]);
    adopting["spec"]["deletionPolicy"] = json!("Delete");
    ensure_applied(stage, &adopting);
    crashes
}

fn ensure_applied(stage: &Stage, manifest: &Value) {
    stage.world.try_apply(manifest).unwrap();
    stage.await_settled();
}

/// Leaves the resource as if Stayput had never seen it.
fn ensure_unmanaged(stage: &Stage, id: &str) {
    if stage.world.try_get(&stage.subject).is_some() {
        stage.remove_subject();
    }
    let mut bare = stage.hand.read(id);
    let marks =
        Vec::from_iter(bare.fields.values.keys().filter(|path| ownership::is_own_path(path)).cloned());
    bare.fields.values.retain(|path, _| !marks.contains(path));
    stage.hand.change(id, &marks, &bare);
}
