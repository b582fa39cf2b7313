//! Starting, stopping, logs, probes and metrics.

use axum::{Router, http::StatusCode};
use serde_json::{Value, json};

use super::specs::*;
use crate::harness::{Launch, World, block_on};

#[track_caller]
fn assert_refuses_to_start(launch: Launch<'_>, advice: &[&str]) {
    let mut controller = launch.start();
    assert!(controller.await_exit().code().is_some_and(|code| code != 0));
    assert_contains(&controller.log(), advice);
    assert!(!controller.log().contains("panicked"));
}

#[test]
fn missing_crds_print_how_to_install_them() {
    let world = World::new();
    // An API server answers so, in plain text, for a group that it does not know.
    let address = block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let routes = Router::new().fallback(async || (StatusCode::NOT_FOUND, "404 page not found\n"));
        tokio::spawn(axum::serve(listener, routes).into_future());
        address
    });
    let kubeconfig = json!({
        "clusters": [{"name": "bare", "cluster": {"server": format!("http://{address}")}}],
        "contexts": [{"name": "bare", "context": {"cluster": "bare"}}],
        "current-context": "bare",
    });
    std::fs::write(world.scratch("kubeconfig"), kubeconfig.to_string()).unwrap();
    let launch = world.controller("controller").env("KUBECONFIG", world.scratch("kubeconfig"));
    assert_refuses_to_start(launch, &["Vpc", "kubectl apply --server-side -k crds"]);
}

#[test]
fn missing_credentials_print_where_to_put_them() {
    let world = World::new();
    let launch =
        world.controller("controller").without_env("AWS_ACCESS_KEY_ID").without_env("AWS_SECRET_ACCESS_KEY");
    assert_refuses_to_start(launch, &["AWS_PROFILE", "AWS_ACCESS_KEY_ID"]);
}

#[test]
fn missing_region_and_bad_flags_are_named() {
    let world = World::new();
    let launch = || world.controller("controller");
    assert_refuses_to_start(
        launch().without_env("AWS_REGION").without_env("AWS_DEFAULT_REGION"),
        &["AWS_REGION"],
    );
    assert_refuses_to_start(launch().flag("--cluster-name", "any*"), &["--cluster-name"]);
    assert_refuses_to_start(launch().flag("--refresh-interval", "30"), &["--refresh-interval", "30s"]);
    assert_refuses_to_start(launch().env("STAYPUT_CONCURRENCY", "0"), &["--concurrency"]);
    let arn = "arn:aws:sqs:eu-west-1:111122223333:events";
    assert_refuses_to_start(
        launch().flag("--events-queue-url", arn),
        &["--events-queue-url", "https://sqs."],
    );
    assert_refuses_to_start(launch().flag("--accounts", "a,,b"), &["--accounts"]);
    assert_refuses_to_start(
        launch().flag("--accounts", "a").flag("--except-accounts", "b"),
        &["--except-accounts"],
    );
}

#[test]
fn sigterm_records_the_call_in_flight_and_exits_cleanly() {
    let world = World::new();
    world.fault(json!({"effect": "holdAfter", "action": "CreateVpc"}));
    let mut controller = world.controller("controller").flag("--consistency-window", LONG_WINDOW).start();
    world.apply("Vpc/main", vpc());
    world.await_held(1);

    controller.signal("TERM");
    controller.await_log("stopping");
    world.release_held();
    assert_eq!(controller.await_exit().code(), Some(0));
    assert_one_resource_each(&world);
}

#[test]
fn logs_are_json_lines_that_name_the_object_and_hold_no_credentials() {
    let world = World::new();
    let mut controller = world.controller("controller").env("AWS_SECRET_ACCESS_KEY", "dummy-secret").start();
    world.apply("Vpc/main", vpc());
    let id = world.await_ready("Vpc/main");
    assert!(controller.terminate().success());

    let log = controller.log();
    for line in log.lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        assert!(["timestamp", "level", "message"].iter().all(|field| line[field].is_string()), "{line}");
    }
    let object = format!("Vpc/{}/main", world.namespace);
    assert!(log.lines().any(|line| line.contains(&object) && line.contains(&id)), "{log}");
    assert!(!log.contains("dummy-secret"));
}

#[test]
fn probes_tell_starting_from_ready_and_metrics_count_calls() {
    let world = World::new();
    world.configure(json!({"awsOutage": true}));
    let controller = world.start();
    controller.await_log("cannot reach AWS yet");
    assert_eq!([controller.http_get("/healthz").0, controller.http_get("/readyz").0], [200, 503]);

    world.configure(json!({"awsOutage": false}));
    world.apply("Vpc/main", vpc());
    world.await_ready("Vpc/main");
    assert_eq!([controller.http_get("/healthz").0, controller.http_get("/readyz").0], [200, 200]);
    let (status, metrics) = controller.http_get("/metrics");
    assert_eq!(status, 200);
    assert_contains(
        &metrics,
        &[r#"stayput_aws_calls_total{action="ec2:DescribeVpcs",outcome="success"}"#, "# EOF"],
    );
}

#[test]
fn objects_outside_the_watched_namespaces_are_ignored() {
    let (world, elsewhere) = (World::new(), World::new());
    elsewhere.apply("Vpc/main", vpc());
    world.apply("Vpc/main", vpc());
    let _controller = world.start();
    world.await_ready("Vpc/main");
    assert_eq!(elsewhere.status("Vpc/main").observed_generation, -1);
    assert_one_resource_each(&world);
}

#[test]
fn crds_are_watched_only_if_a_generated_kind_may_run() {
    let world = World::new();
    let native = world.controller("native").flag("--kinds", "vpc").start();
    let any = world.controller("any").start();
    native.await_log("watching");
    any.await_log("watching");
    let asks_for_all_crds = |label: &str| {
        let mut calls = world.calls().into_iter().filter(|call| call.label == label && call.name.is_none());
        calls.any(|call| call.resource.as_deref() == Some("customresourcedefinitions"))
    };
    world.eventually("the CRDs to be listed", || asks_for_all_crds("any"));
    world.await_sweeps(2);
    assert!(!asks_for_all_crds("native"));
}
