//! What many objects cost in calls. The long run has the benchmark's thousand groups.

use std::collections::BTreeMap;

use crate::{
    harness::{Launch, is_long_run},
    safety::support::*,
};

/// Half of what Terraform needs for 1,000 such groups.
const CALLS_TO_CREATE_A_THOUSAND: usize = 4_505;

fn launch(world: &World) -> Launch<'_> {
    let launch = world.controller("controller").flag("--consistency-window", "5m");
    launch.flag("--refresh-interval", if is_long_run() { "30s" } else { "3s" })
}

fn count_by_action<'a>(calls: impl IntoIterator<Item = &'a Call>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    calls.into_iter().for_each(|call| *counts.entry(call.action.as_str()).or_default() += 1);
    counts
}

/// The calls from the start of one listing to the start of the next, some sweeps from now.
fn one_sweep(world: &World, listing: &str) -> Vec<Call> {
    world.await_sweeps(1);
    let calls = world.await_sweeps(2);
    let mut sweeps = calls.split_inclusive(|call| call.action == listing && call.starts_sweep());
    sweeps.nth(1).unwrap().to_vec()
}

#[test]
fn groups_are_made_within_the_limits_then_watched_and_resumed_by_listing() {
    let groups = if is_long_run() { 1_000 } else { 60 };
    let world = World::new();
    world.configure(json!({"publishedLimits": true}));
    world.apply(VPC, vpc());
    for number in 0..groups {
        world.apply(&format!("SecurityGroup/g{number}"), with(group(), json!({"egress": []})));
    }
    let controller = launch(&world).start();
    let ready = || controller.metric(r#"objects{kind="SecurityGroup",state="ready"}"#).unwrap_or_default();
    for share in 1..=10 {
        world.eventually("more groups", || ready() >= (groups * share / 10) as f64);
    }

    let calls: Vec<Call> = world.calls().into_iter().filter(Call::is_aws).collect();
    let refused = calls.iter().filter(|call| call.status.is_some() && !call.succeeded());
    assert_eq!(count_by_action(refused), BTreeMap::new());
    let writes = BTreeMap::from([
        ("AuthorizeSecurityGroupIngress", groups),
        ("CreateSecurityGroup", groups),
        ("CreateTags", groups + 1),
        ("CreateVpc", 1),
        ("RevokeSecurityGroupEgress", groups),
    ]);
    assert_eq!(count_by_action(calls.iter().filter(|call| call.write)), writes);
    let reads = calls.iter().filter(|call| call.action == "DescribeSecurityGroups" && !call.starts_sweep());
    assert!(reads.clone().count() < 3 * groups, "the three reads of each group were not batched");
    // One read is by name. A tenth more leaves room for retries on a loaded machine.
    let by_id = reads.flat_map(|call| call.params.values()).filter(|value| value.starts_with("sg-")).count();
    assert!((groups..=2 * groups + groups / 10).contains(&by_id), "{by_id} reads by ID of {groups} groups");
    assert!(!is_long_run() || calls.len() <= CALLS_TO_CREATE_A_THOUSAND, "{:?}", count_by_action(&calls));

    let quiet = one_sweep(&world, "DescribeSecurityGroups");
    assert!(quiet.len() <= 5 && quiet.iter().all(|call| !call.write), "{:?}", count_by_action(&quiet));

    controller.kill();
    let mark = world.mark();
    let _controller = launch(&world).start();
    world.await_sweeps(2);
    let resumed = world.calls_since(mark);
    let of_objects = resumed.iter().filter(|call| match call.is_aws() {
        true => call.service != "sts" && !call.starts_sweep(),
        false => call.name.is_some() && !call.housekeeping,
    });
    assert_eq!(count_by_action(of_objects), BTreeMap::new());
}

#[test]
fn quiet_refresh_of_buckets_is_one_listing_and_a_call_for_each_setting() {
    let world = World::new();
    let _controller =
        world.controller("controller").flag("--kinds", "bucket").flag("--refresh-budget", "100").start();
    let settings = json!({"tags": {"team": "web"}, "versioning": "Enabled", "publicAccessBlock": {"blockPublicAcls": true}});
    ready(&world, "Bucket/assets", with(bucket(), settings));
    world.assert_quiet();
    let actions = ["GetBucketTagging", "GetBucketVersioning", "GetPublicAccessBlock", "ListBuckets"];
    // On a loaded machine a bucket's reads can run into the next sweep, so they are counted over several.
    let calls = world.await_sweeps(6);
    let sweeps = calls.iter().filter(|call| call.starts_sweep()).count();
    let counts = count_by_action(&calls);
    assert_eq!(Vec::from_iter(counts.keys().copied()), actions);
    assert_eq!(counts["ListBuckets"], sweeps);
    assert!(counts.values().all(|&count| count <= sweeps + 2), "{counts:?}");
}

#[test]
fn change_to_a_parent_during_a_create_costs_no_further_read() {
    let world = World::new();
    let launch = world.controller("controller").flag("--refresh-interval", "1h");
    let _controller = launch.flag("--consistency-window", LONG_WINDOW).start();
    ready(&world, VPC, vpc());
    world.fault(json!({"effect": "holdBefore", "action": "CreateSecurityGroup"}));
    world.apply("SecurityGroup/disturbed", group());
    world.await_held(1);
    world.edit(VPC, json!({"tags": {"team": "web"}}));
    await_tag(&world, VPC, "team", Some("web"));
    world.await_ready(VPC);
    world.release_held();
    let disturbed = world.await_ready("SecurityGroup/disturbed");
    // Made second, so that a needless read of the first has had its time.
    let plain = ready(&world, "SecurityGroup/plain", group());
    let reads = world.calls_to("DescribeSecurityGroups");
    let reads_of = |id: &str| reads.iter().filter(|call| call.mentions(id)).count();
    assert_eq!(reads_of(&disturbed), reads_of(&plain));
}
