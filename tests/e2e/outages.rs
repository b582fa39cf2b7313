//! AWS or the API server is down for longer than the consistency window.

use serde_json::json;
use stayput::api::ConditionType;

use super::{hand, specs::*};
use crate::harness::World;

const OUTAGE_SECONDS: f64 = 6.0;
/// Well above six sweeps a second with their retries, and far below a loop without pauses.
const MOST_CALLS_A_SECOND: f64 = 40.0;

#[track_caller]
fn sit_out_without_a_hot_loop(world: &World, mark: u64) {
    let (count, seconds) = world.eventually_some("the outage to have lasted", || {
        let calls = world.calls_since(mark);
        let seconds = calls.last()?.seconds - calls.first()?.seconds;
        (seconds >= OUTAGE_SECONDS).then_some((calls.len(), seconds))
    });
    assert!(count as f64 <= seconds * MOST_CALLS_A_SECOND, "{count} calls in {seconds} s");
}

fn survive_aws_outage(begin: impl Fn(&World)) {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"tags": {"team": "web"}})));
    world.apply("Vpc/doomed", vpc());
    world.apply("Bucket/data", bucket());
    world.await_all_ready();

    begin(&world);
    let mark = world.mark();
    hand::set_tag(&world, &world.resource_of("Vpc/main").id, "team", "other");
    world.apply("Vpc/new", vpc());
    world.delete("Vpc/doomed");
    sit_out_without_a_hot_loop(&world, mark);
    for object in ["Vpc/main", "Bucket/data"] {
        world.await_condition(object, ConditionType::Drifted, "RefreshFailed");
        assert_eq!(world.await_ready(object), world.resource_of(object).id);
    }
    world.await_stalled("Vpc/doomed", "Retrying");

    world.configure(json!({"awsOutage": false}));
    world.clear_faults();
    await_tag(&world, "Vpc/main", "team", Some("web"));
    world.await_gone("Vpc/doomed");
    world.await_all_ready();
    world.await_condition("Bucket/data", ConditionType::Drifted, "InSync");
    assert_one_resource_each(&world);
    assert_eq!(world.created().len(), 4);
}

#[test]
fn aws_drops_every_connection() {
    survive_aws_outage(|world| world.configure(json!({"awsOutage": true})));
}

#[test]
fn aws_answers_503_to_everything() {
    survive_aws_outage(|world| {
        for service in ["ec2", "s3", "sts"] {
            let fault = json!({"effect": "failBefore", "service": service, "count": null});
            world.fault(with(fault, json!({"status": 503, "code": "Unavailable"})));
        }
    });
}

#[test]
fn api_server_outage_causes_no_write_to_aws_and_loses_no_change() {
    let world = World::new();
    let mut controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"tags": {"team": "web"}})));
    world.apply("Vpc/doomed", vpc());
    world.await_all_ready();

    world.configure(json!({"kubernetesOutage": true}));
    let mark = world.mark();
    hand::set_tag(&world, &world.resource_of("Vpc/main").id, "team", "other");
    world.apply("Vpc/new", vpc());
    world.delete("Vpc/doomed");
    sit_out_without_a_hot_loop(&world, mark);
    world.assert_no_aws_writes_since(mark);
    assert!(controller.is_running());

    world.configure(json!({"kubernetesOutage": false}));
    await_tag(&world, "Vpc/main", "team", Some("web"));
    world.await_gone("Vpc/doomed");
    world.await_all_ready();
    assert_one_resource_each(&world);
}

#[test]
fn listing_that_breaks_off_after_its_first_page_says_nothing_about_the_rest() {
    let world = World::new();
    let _controller = world.start();
    (0..3).for_each(|number| world.apply(&format!("Vpc/net-{number}"), vpc()));
    world.await_all_ready();

    world.fault(
        json!({"effect": "failBefore", "action": "DescribeVpcs", "contains": "NextToken", "count": null}),
    );
    world.configure(json!({"pageSize": 1}));
    let mark = world.mark();
    sit_out_without_a_hot_loop(&world, mark);
    assert!(world.faults_fired() > 0);
    world.assert_no_aws_writes_since(mark);
    assert_one_resource_each(&world);
}
