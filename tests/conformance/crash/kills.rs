//! SIGKILL around the writes of a create, an update and a delete.

use super::driver::{Scenario, Writes, crash_at_every_write, crash_each_kind};
use crate::{
    conformance::{hand::Settings, stage::Stage},
    harness::is_long_run,
};

/// One kind for each way of finding a lost create: by tag, by client token and by name. Except in a
/// long run, the others stop only at the first write to AWS of each scenario.
const ALWAYS_IN_FULL: [&str; 3] = ["Vpc", "RouteTable", "KeyPair"];

const UPDATE: Scenario = Scenario {
    name: "update",
    set_up: &ensure_unedited,
    act: &|stage| stage.edit_subject(),
    is_over: &|stage| stage.settled().is_some(),
    creates: 0,
    check: &|stage| stage.subject_settings(),
};

const DELETE: Scenario = Scenario {
    name: "delete",
    set_up: &ensure_present,
    act: &|stage| stage.world.delete(&stage.subject),
    is_over: &|stage| stage.world.try_get(&stage.subject).is_none(),
    creates: 0,
    check: &|stage| {
        assert_eq!(stage.resources(), [""; 0], "left behind");
        Settings::new()
    },
};

const CREATE: Scenario = Scenario {
    name: "create",
    set_up: &ensure_absent,
    act: &|stage| stage.create_subject(),
    is_over: &|stage| stage.settled().is_some(),
    creates: 1,
    check: &|stage| stage.subject_settings(),
};

#[test]
fn every_kind_survives_a_kill_before_and_after_each_write() {
    let crash = |stage: &mut Stage| {
        let in_full = is_long_run() || ALWAYS_IN_FULL.contains(&&**stage.kind.name());
        let writes = if in_full { Writes::All } else { Writes::FirstToAws };
        crash_at_every_write(stage, writes, &[UPDATE, DELETE, CREATE])
    };
    crash_each_kind("create, update and delete", |_| true, crash);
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
