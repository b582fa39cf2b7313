//! SIGKILL around the writes of a replacement, in both orders.

use serde_json::{Value, json};
use stayput::plan::fields::top_level;

use super::driver::{Scenario, Writes, crash_at_every_write, crash_each_kind};
use crate::{
    conformance::{audit::made_a_resource, stage::Stage},
    harness::{Call, is_long_run},
};

/// The kinds of a short run, which stops only at writes to AWS.
const CREATE_FIRST: &str = "Vpc";
const DELETE_FIRST: &str = "IamRole";

/// A fixed field, and a value for it that lets the two resources exist side by side.
fn edit_that_fits_beside(kind: &str) -> Option<(&'static str, Value)> {
    match kind {
        "Vpc" => Some(("cidrBlock", json!("10.99.0.0/16"))),
        "Instance" => Some(("image", json!({"id": "ami-0a000000000000004"}))),
        "IamPolicy" | "IamRole" | "InstanceProfile" | "LaunchTemplate" | "SecurityGroup" => {
            Some(("name", json!("successor")))
        }
        _ => None,
    }
}

/// Where it can, this keeps the name or range, so that the old resource has to go first.
fn edit_that_clashes(kind: &str) -> Option<(&'static str, Value)> {
    match kind {
        "Subnet" => Some(("cidrBlock", json!("10.31.0.0/23"))),
        "IamRole" | "InstanceProfile" => Some(("path", json!("/successor/"))),
        "IamPolicy" | "SecurityGroup" => Some(("description", json!("The successor"))),
        _ => edit_that_fits_beside(kind),
    }
}

#[test]
fn create_before_delete_survives_a_kill_before_and_after_each_write() {
    crash_replacements("CreateBeforeDelete", CREATE_FIRST, edit_that_fits_beside);
}

#[test]
fn delete_before_create_survives_a_kill_before_and_after_each_write() {
    crash_replacements("DeleteBeforeCreate", DELETE_FIRST, edit_that_clashes);
}

fn crash_replacements(policy: &str, always: &str, edit: fn(&str) -> Option<(&'static str, Value)>) {
    let is_covered = |kind: &str| kind == always || (is_long_run() && edit(kind).is_some());
    crash_each_kind(policy, is_covered, |stage| {
        let (field, value) = edit(stage.kind.name()).unwrap();
        let replace = Scenario {
            name: "replace",
            set_up: &|stage| drop(stage.await_settled()),
            // Each run goes back to the value that the one before it left behind.
            act: &|stage| {
                let mut manifest = stage.example.subject.clone();
                manifest["spec"]["replacePolicy"] = json!(policy);
                if stage.subject_spec()[field] != value {
                    manifest["spec"][field] = value.clone();
                }
                stage.world.try_apply(&manifest).unwrap();
            },
            is_over: &|stage| stage.settled().is_some(),
            creates: 1,
            check: &|stage| {
                assert_eq!(stage.await_settled().previous, None);
                assert_eq!(creates_came_first(stage), policy == "CreateBeforeDelete", "the order is wrong");
                let mut settings = stage.subject_settings();
                settings.retain(|path, _| top_level(path) != field);
                settings
            },
        };
        crash_at_every_write(stage, if is_long_run() { Writes::All } else { Writes::ToAws }, &[replace])
    });
}

/// Whether the latest create landed before the latest delete.
fn creates_came_first(stage: &Stage) -> bool {
    let action = match &**stage.kind.name() {
        "Instance" => "TerminateInstances".to_owned(),
        kind => format!("Delete{}", kind.trim_start_matches("Iam")),
    };
    let calls = stage.world.calls();
    let latest = |wanted: &dyn Fn(&Call) -> bool| {
        calls.iter().filter(|call| wanted(call)).filter_map(|call| call.landed_seq).max().unwrap()
    };
    latest(&made_a_resource) < latest(&|call| call.action == action && call.error_code.is_none())
}
