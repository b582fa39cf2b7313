//! What `/metrics` says, and that the chart's alerts and dashboard ask for nothing else.

use std::collections::BTreeSet;

use serde_json::json;

use super::{hand, specs::*};
use crate::harness::{World, repository_file};

fn names_in(text: &str) -> BTreeSet<&str> {
    text.split(|it: char| !it.is_ascii_lowercase() && it != '_')
        .filter(|word| word.starts_with("stayput_"))
        .collect()
}

#[test]
fn metrics_follow_what_happens_and_name_no_object() {
    let world = World::new();
    let start = |label| {
        let launch = world.controller(label).switch("--leader-elect").flag("--kinds", "vpc");
        launch
            .flag("--leader-elect-namespace", &world.namespace)
            .flag("--concurrency", "1")
            .flag("--consistency-window", LONG_WINDOW)
            .start()
    };
    let leader = start("leader");
    let tagged = with(vpc(), json!({"tags": {"team": "web"}}));
    world.fault(json!({"effect": "holdBefore", "action": "CreateVpc"}));
    world.fault(json!({"effect": "failBefore", "action": "CreateTags", "status": 503, "code": "RequestLimitExceeded"}));
    world.apply("Vpc/private-a", tagged.clone());
    world.await_held(1);
    world.apply("Vpc/private-b", tagged);
    leader.await_metric(r#"pending_operations{kind="Vpc",type="create"}"#, 1.0);
    leader.await_metric("queue_depth", 1.0);
    world.release_held();
    let (corrected, held) = (world.await_ready("Vpc/private-a"), world.await_ready("Vpc/private-b"));

    let standby = start("standby");
    world.apply("Vpc/private-c", with(vpc(), json!({"ignoreFields": ["colour"]})));
    hand::set_tag(&world, &held, "stayput:hold", "2999-01-01");
    [&corrected, &held].into_iter().for_each(|id| hand::set_tag(&world, id, "team", "ops"));
    let mut tags = world.resource_of("Vpc/private-a").tags;
    hand::create_vpc(&world, &tags);
    tags.insert("stayput:owner".to_owned(), format!("Vpc/{}/gone", world.namespace));
    hand::create_vpc(&world, &tags);
    for gauge in ["drifted_objects", "holds", "duplicates", "orphans", "drift_corrected_total"] {
        leader.await_metric(&format!(r#"{gauge}{{kind="Vpc"}}"#), 1.0);
    }
    for (series, wanted) in [
        (r#"objects{kind="Vpc",state="ready"}"#, 2.0),
        (r#"objects{kind="Vpc",state="stalled"}"#, 1.0),
        (r#"drift_found_total{kind="Vpc"}"#, 2.0),
        (r#"aws_calls_total{action="ec2:CreateTags",outcome="throttled"}"#, 1.0),
        ("aws_throttles_total", 1.0),
        ("drift_correction_seconds_count", 1.0),
        ("queue_depth", 0.0),
        ("leader", 1.0),
    ] {
        leader.await_metric(series, wanted);
    }
    assert_eq!(standby.metric("leader"), Some(0.0));

    let age = || leader.metric(r#"oldest_observation_seconds{kind="Vpc"}"#).unwrap();
    world.configure(json!({"awsOutage": true}));
    world.eventually("the observations to age", || age() > 4.0);
    world.configure(json!({"awsOutage": false}));
    world.eventually("fresh observations", || age() < 4.0);

    let (_, served) = leader.http_get("/metrics");
    assert!(!served.contains("private-") && !served.contains(&world.namespace), "{served}");
    let (alerts, dashboard) = (
        repository_file("charts/stayput/files/alerts.yaml"),
        repository_file("charts/stayput/files/dashboard.json"),
    );
    let samples = String::from_iter(served.split_inclusive('\n').filter(|line| !line.starts_with('#')));
    for text in [alerts, dashboard, repository_file("docs/operating.md")] {
        let named = names_in(&text);
        assert!(named.len() > 5);
        assert_eq!(&named - &names_in(&samples), BTreeSet::new());
    }
}
