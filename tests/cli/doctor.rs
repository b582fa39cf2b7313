//! `stayput doctor`

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{
    e2e::specs::*,
    harness::{Outcome, World},
};

/// Without the versions and the names that differ from machine to machine.
fn examine(world: &World, flags: &str, code: i32) -> String {
    let shown = world.stayput(&format!("doctor {flags}")).shown(code);
    let steady = |line: &str| match (line.split_once("server is v"), line.split_once(" leads (version")) {
        (Some((lead, _)), _) => format!("{lead}server is <version>\n"),
        (_, Some(_)) => "ok       Controller: <identity> leads\n".to_owned(),
        _ => format!("{line}\n"),
    };
    shown.lines().map(steady).collect()
}

#[test]
fn each_check_passes_or_says_how_to_mend_it() {
    let world = World::new();
    assert_snapshot!("no_controller", examine(&world, "--service-account default/nobody", 1));

    let launch = world.controller("controller").switch("--leader-elect");
    let controller = launch.flag("--leader-elect-namespace", &world.namespace).start();
    world.await_published();
    assert_snapshot!("healthy", examine(&world, "", 0));

    controller.kill();
    let missing = json!({"effect": "failBefore", "resource": "customresourcedefinitions", "contains": "/vpcs.", "status": 404, "code": "NotFound"});
    world.fault(missing);
    world.fault(denial("DescribeVpcs"));
    assert_snapshot!("broken", examine(&world, "", 1));
}

#[test]
fn it_goes_on_without_a_cluster_or_credentials() {
    let world = World::new();
    let mut command = world.command(&["doctor", "-o", "json"]);
    let report =
        Outcome::of(command.env("KUBECONFIG", world.scratch("absent")).env_remove("AWS_ACCESS_KEY_ID"))
            .json(1);
    let checks = report["checks"].as_array().unwrap();
    let verdicts: Value = checks
        .iter()
        .map(|check| json!([check["name"], check["verdict"], check["remedy"].is_string()]))
        .collect();
    assert_eq!(verdicts, json!([["Kubernetes", "failed", true], ["AWS identity", "failed", true]]));
}
