//! SIGKILL around the writes of a create, an update and a delete.

use super::{
    driver::{Scenario, Writes, crash_at_every_write},
    strangers,
};
use crate::{
    conformance::{
        hand::Settings,
        registry::{Sweeps, announce, for_each_kind},
        stage::Stage,
    },
    harness::World,
};

/// One kind for each way of finding a lost create: by tag, by client token and by name. The writes
/// to Kubernetes are the same for all kinds, so the others stop at those only in a long run.
const ALWAYS_IN_FULL: [&str; 3] = ["Vpc", "Instance", "Bucket"];

const UPDATE: Scenario = Scenario {
    name: "update",
    set_up: ensure_unedited,
    act: |stage| stage.edit_subject(),
    is_over: |stage| stage.settled().is_some(),
    creates: 0,
    check: |stage| stage.subject_settings(),
};

const DELETE: Scenario = Scenario {
    name: "delete",
    set_up: ensure_present,
    act: |stage| stage.world.delete(&stage.subject),
    is_over: |stage| stage.world.try_get(&stage.subject).is_none(),
    creates: 0,
    check: |stage| {
        assert_eq!(stage.resources(), [""; 0], "left behind");
        Settings::new()
    },
};

const CREATE: Scenario = Scenario {
    name: "create",
    set_up: ensure_absent,
    act: |stage| stage.create_subject(),
    is_over: |stage| stage.settled().is_some(),
    creates: 1,
    check: |stage| stage.subject_settings(),
};

#[test]
fn every_kind_survives_a_kill_before_and_after_each_write() {
    let is_long = std::env::var("STAYPUT_TEST_LONG").is_ok_and(|value| value == "1");
    let counts = for_each_kind(Sweeps::Rare, |kind| {
        let name = kind.info().name;
        let world = World::new();
        let twin = strangers::plant(&world, kind);
        let mut stage = Stage::open(&world, kind, Sweeps::Rare);
        let untouched = stage.hand.read(&twin);

        let writes = if is_long || ALWAYS_IN_FULL.contains(&name) { Writes::All } else { Writes::ToAws };
        let crashes = crash_at_every_write(&mut stage, writes, &[UPDATE, DELETE, CREATE]);

        let changed = stage.hand.read(&twin).differences(&untouched);
        assert!(changed.is_empty(), "the stranger {twin} changed in {changed:?}");
        stage.close();
        (name, crashes)
    });
    let total: usize = counts.iter().map(|(_, crashes)| crashes).sum();
    let by_kind: Vec<String> = counts.iter().map(|(name, crashes)| format!("{name} {crashes}")).collect();
    announce(&format!("{total} crash points: {}", by_kind.join(", ")));
}

fn ensure_absent(stage: &Stage) {
    if stage.world.try_get(&stage.subject).is_some() {
        stage.remove_subject();
    }
}

fn ensure_present(stage: &Stage) {
    if stage.world.try_get(&stage.subject).is_none() {
        stage.create_subject();
    }
    stage.await_settled();
}

/// An edit may be one that AWS cannot take back, so an edited subject is made afresh.
fn ensure_unedited(stage: &Stage) {
    if stage.world.try_get(&stage.subject).is_some_and(|object| object["metadata"]["generation"] != 1) {
        stage.remove_subject();
    }
    ensure_present(stage);
}
