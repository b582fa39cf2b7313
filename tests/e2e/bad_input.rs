//! Mistakes in a manifest, and spellings that are none.

use serde_json::{Value, json};

use super::{hand, specs::*};
use crate::harness::{World, manifest};

#[test]
fn api_server_rejects_what_it_can_see_and_names_the_field() {
    let world = World::new();
    let tagged = |tags: Value| with(vpc(), json!({"tags": tags}));
    let rule = |rule: Value| {
        let valid = json!({"protocol": "tcp", "fromPort": 443, "cidrBlocks": ["10.0.0.0/8"]});
        json!({"vpc": {"name": "main"}, "ingress": [with(valid, rule)]})
    };
    let numbered =
        |count: usize| (0..count).map(|number| (format!("key{number}"), "value")).collect::<Value>();
    for (kind, spec, field) in [
        ("Vpc", json!({"cidrBlock": "10.0.0/16"}), "spec.cidrBlock"),
        ("Vpc", json!({"cidrBlock": "10.0.0.0/33"}), "spec.cidrBlock"),
        ("Vpc", json!({"cidrBlock": "2001:db8::/32"}), "spec.cidrBlock"),
        ("Vpc", json!({}), "spec.cidrBlock"),
        ("Vpc", with(vpc(), json!({"cidrBlok": "10.0.0.0/16"})), "spec.cidrBlok"),
        ("Vpc", with(vpc(), json!({"deletionPolicy": "Orphan"})), "spec.deletionPolicy"),
        ("Vpc", with(vpc(), json!({"region": "example.test/x"})), "spec.region"),
        ("Vpc", tagged(json!({"aws:mine": "x"})), "spec.tags"),
        ("Vpc", tagged(json!({"stayput:owner": "x"})), "spec.tags"),
        ("Vpc", tagged(json!({"long": "x".repeat(257)})), "spec.tags.long"),
        ("Vpc", tagged(numbered(47)), "spec.tags"),
        ("Subnet", with(subnet(), json!({"vpc": {"name": "main", "id": "vpc-1"}})), "spec.vpc"),
        ("Subnet", with(subnet(), json!({"vpc": {}})), "spec.vpc"),
        ("SecurityGroup", rule(json!({"fromPort": 70000})), "spec.ingress[0].fromPort"),
        ("SecurityGroup", rule(json!({"toPort": 80})), "spec.ingress[0]"),
        ("SecurityGroup", rule(json!({"protocol": "http"})), "spec.ingress[0].protocol"),
        ("SecurityGroup", rule(json!({"cidrBlocks": ["everywhere"]})), "spec.ingress[0].cidrBlocks[0]"),
        ("Bucket", json!({"name": "Not_A_Bucket"}), "spec.name"),
    ] {
        let refusal = world.try_apply(&manifest(&format!("{kind}/bad"), spec.clone()));
        assert!(refusal.as_ref().is_err_and(|message| message.contains(field)), "{spec}: {refusal:?}");
    }
    world.apply("Vpc/fullest", tagged(numbered(45)));
}

#[test]
fn rejection_by_aws_stalls_one_object_with_the_reason_and_heals_when_the_spec_is_fixed() {
    let world = World::new();
    let _controller = world.start();
    apply_network(&world);
    world.apply("Subnet/outside", with(subnet(), json!({"cidrBlock": "192.168.0.0/24"})));

    let stalled = world.await_stalled("Subnet/outside", "AwsRejected");
    assert_contains(&stalled.message, &["ec2:CreateSubnet", "InvalidSubnet.Range", "192.168.0.0/24"]);
    let mut refused = world.calls_to("CreateSubnet").into_iter().filter(|call| call.error_code.is_some());
    assert!(refused.any(|call| stalled.message.contains(&call.request_id.unwrap())), "{}", stalled.message);
    assert_eq!(world.await_event("Subnet/outside", "AwsRejected").r#type, "Warning");
    world.await_ready("Subnet/main");

    world.edit("Subnet/outside", json!({"cidrBlock": "10.0.2.0/24"}));
    world.await_ready("Subnet/outside");
    assert_one_resource_each(&world);
}

#[test]
fn object_that_aws_refused_is_deleted_without_waiting_for_the_window() {
    let world = World::new();
    world.fault(denial("CreateVpc"));
    let _controller = world.controller("controller").flag("--consistency-window", "1h").start();
    world.apply("Vpc/main", vpc());
    assert_contains(&world.await_stalled("Vpc/main", "AccessDenied").message, &["ec2:CreateVpc"]);
    world.delete_all();
    assert_eq!(world.inventory(), []);
}

const SPELLINGS: &str = "
apiVersion: aws.stayput.dev/v1alpha1
kind: SecurityGroup
metadata: {name: spelt}
spec:
  vpc: {name: main}
  ingress:
    - {protocol: TCP, fromPort: 80, cidrBlocks: [100.68.0.18/18]}
    - {protocol: 6, fromPort: 443, cidrBlocks: [10.1.0.0/16]}
    - {protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [10.2.0.0/16], description: the same port}
    - {protocol: '17', fromPort: 53, ipv6CidrBlocks: ['2001:DB8:0:0::/64']}
    - {protocol: -1, fromPort: 0, toPort: 65535, cidrBlocks: [10.3.0.0/16]}
";

#[test]
fn ordinary_spellings_are_applied_once_and_then_quiet() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", json!({"cidrBlock": "10.0.3.7/16"}));
    let file = world.scratch("spellings.yaml");
    std::fs::write(&file, SPELLINGS).unwrap();
    world.kubectl(&["apply", "-f", file.to_str().unwrap()]);

    let group = world.await_ready("SecurityGroup/spelt");
    let expected = [
        "-1 any 10.3.0.0/16",
        "tcp 443 10.1.0.0/16",
        "tcp 443 10.2.0.0/16",
        "tcp 80 100.68.0.0/18",
        "udp 53 2001:db8::/64",
    ];
    assert_eq!(hand::rules(&world, &group).ingress, expected);
    let mark = world.mark();
    world.assert_quiet();
    world.assert_no_aws_writes_since(mark);
}

#[test]
fn object_whose_status_cannot_be_parsed_is_left_alone_and_stops_no_other() {
    let world = World::new();
    world.apply("Vpc/before", vpc());
    world.apply("Vpc/broken", vpc());
    // The API server takes this time, but it lies beyond the controller's range.
    let status = json!({"status": {"boundAt": "9999-12-31T23:59:59Z"}});
    world.kubernetes("PATCH", &format!("{}/status", world.path("Vpc/broken")), &status).unwrap();
    let _controller = world.start();

    world.await_event("Vpc/broken", "UnreadableStatus");
    world.apply("Vpc/later", vpc());
    world.await_ready("Vpc/before");
    world.await_ready("Vpc/later");
    assert_eq!(world.inventory().len(), 2);
    assert_eq!(world.resources_of("Vpc/broken"), []);
}

#[test]
fn spec_that_cannot_be_parsed_names_the_field_stops_no_other_and_heals() {
    let world = World::new();
    let addresses =
        |count: u64| json!({"networkInterfaces": [{"deviceIndex": 0, "ipv6AddressCount": count}]});
    // The API server does not hold an int32 to its range.
    world.apply("LaunchTemplate/broken", with(template(), addresses(99_999_999_999)));
    let _controller = world.start();
    assert_contains(
        &world.await_stalled("LaunchTemplate/broken", "InvalidSpec").message,
        &["ipv6AddressCount"],
    );
    world.apply("LaunchTemplate/good", template());
    world.await_ready("LaunchTemplate/good");
    assert_eq!(world.inventory().len(), 1);

    world.edit("LaunchTemplate/broken", addresses(1));
    world.await_all_ready();
    assert_one_resource_each(&world);

    // A mistake in the spec must not make an object undeletable.
    world.edit("LaunchTemplate/broken", addresses(99_999_999_999));
    world.await_stalled("LaunchTemplate/broken", "InvalidSpec");
    world.delete_all();
    assert_eq!(world.inventory(), []);
}

#[test]
fn image_search_without_a_match_stalls_and_says_what_was_sought() {
    let world = World::new();
    let _controller = world.start();
    world.apply("LaunchTemplate/web", json!({"image": {"owner": "amazon", "name": "no-such-image-*"}}));
    assert_contains(&world.await_stalled("LaunchTemplate/web", "AwsRejected").message, &["no-such-image-*"]);
    world.assert_no_aws_writes_since(0);

    world.edit("LaunchTemplate/web", json!({"image": {"name": "al2023-*"}}));
    world.await_ready("LaunchTemplate/web");
    assert_one_resource_each(&world);
}
