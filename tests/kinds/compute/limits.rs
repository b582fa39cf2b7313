use super::*;
use crate::harness::manifest;

fn disk(ebs: Value) -> Value {
    json!({"blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": ebs}]})
}

fn numbered(prefix: &str, count: usize) -> Value {
    (0..count).map(|number| (format!("{prefix}{number}"), "value")).collect()
}

#[test]
fn api_server_refuses_what_it_can_see_and_names_the_field() {
    let world = World::new();
    let tags = |count| json!([{"resourceType": "instance", "tags": numbered("key", count)}]);
    for (kind, spec, field) in [
        ("Instance", instance(json!({"userData": "x".repeat(16385)})), "spec.userData"),
        ("LaunchTemplate", template(json!({"userData": "é".repeat(8193)})), "at most 16384 bytes"),
        ("Instance", instance(with(from_secret("boot"), json!({"userData": "x"}))), "userDataFrom"),
        ("LaunchTemplate", template(with(from_secret("boot"), json!({"userData": "x"}))), "userDataFrom"),
        ("Instance", instance(json!({"state": "Paused"})), "spec.state"),
        ("Instance", instance(json!({"keyPair": {"name": "a", "id": "b"}})), "spec.keyPair"),
        ("Instance", instance(json!({"securityGroups": vec![named("a"); 17]})), "spec.securityGroups"),
        (
            "LaunchTemplate",
            template(json!({"tagSpecifications": tags(51)})),
            "spec.tagSpecifications[0].tags",
        ),
        ("LaunchTemplate", template(json!({"instanceMarketOptions": {"spotOptions": {}}})), "marketType"),
        ("Volume", volume(json!({"size": 0})), "spec.size"),
        ("Volume", volume(json!({"attachment": {"instance": named("web")}})), "spec.attachment"),
        ("KeyPair", json!({"publicKeyMaterial": "not a key"}), "spec.publicKeyMaterial"),
        ("AutoScalingGroup", group(json!({"subnets": []})), "spec.subnets"),
        ("AutoScalingGroup", group(json!({"minSize": null})), "spec.minSize"),
        ("AutoScalingGroup", group(json!({"tags": {"a": "1"}, "propagatedTags": {"a": "1"}})), "not in both"),
        (
            "AutoScalingGroup",
            group(json!({"tags": numbered("own", 23), "propagatedTags": numbered("all", 23)})),
            "45 entries",
        ),
    ] {
        let refusal = world.try_apply(&manifest(&format!("{kind}/bad"), spec));
        assert!(refusal.as_ref().is_err_and(|message| message.contains(field)), "{field}: {refusal:?}");
    }
    world.apply(
        "LaunchTemplate/fullest",
        template(json!({"userData": "x".repeat(16384), "tagSpecifications": tags(50)})),
    );
}

#[test]
fn controller_refuses_the_rest_before_any_call() {
    let world = World::new();
    let _controller = world.start();
    put_secret(&world, "long", &"x".repeat(16385));
    let owned = json!([{"resourceType": "instance", "tags": {"stayput:owner": "x"}}]);
    let both = json!({"securityGroups": [{"id": "sg-1"}], "networkInterfaces": [{"deviceIndex": 0}]});
    let alias = json!({"launchTemplateVersion": "$Latest", "instanceRefresh": {}});
    let cases = [
        ("Instance", instance(from_secret("long")), "spec.userDataFrom: AWS takes at most 16384 bytes"),
        ("Instance", instance(json!({"securityGroups": []})), "spec.securityGroups"),
        ("Instance", instance(disk(json!({"encrypted": true, "kmsKeyId": "alias/disks"}))), "ebs.kmsKeyId"),
        (
            "LaunchTemplate",
            template(disk(json!({"volumeType": "gp2", "iops": 3000}))),
            "[/dev/xvda].ebs.iops",
        ),
        ("LaunchTemplate", template(json!({"tagSpecifications": owned})), "stayput:owner is reserved"),
        ("LaunchTemplate", template(both), "spec.securityGroups"),
        ("Volume", volume(json!({"volumeType": "io2", "iops": 100, "throughput": 125})), "spec.throughput"),
        ("AutoScalingGroup", group(json!({"minSize": 5})), "spec.minSize"),
        ("AutoScalingGroup", group(json!({"desiredCapacity": 5})), "spec.desiredCapacity"),
        ("AutoScalingGroup", group(json!({"maxInstanceLifetime": 60})), "spec.maxInstanceLifetime"),
        ("AutoScalingGroup", group(json!({"propagatedTags": {"aws:mine": "x"}})), "spec.propagatedTags"),
        (
            "AutoScalingGroup",
            group(json!({"instanceRefresh": {"maxHealthyPercentage": 150}})),
            "minHealthyPercentage",
        ),
        ("AutoScalingGroup", group(alias), "spec.launchTemplateVersion"),
    ];
    for (number, (kind, spec, field)) in cases.into_iter().enumerate() {
        let object = format!("{kind}/bad-{number}");
        world.apply(&object, spec);
        let message = world.await_stalled(&object, "InvalidSpec").message;
        assert!(message.contains(field), "{field}: {message}");
    }
    world.assert_no_aws_writes_since(0);
}
