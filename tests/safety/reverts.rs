//! Taking a commit back takes back what it did.

use super::support::*;

const BUCKET: &str = "Bucket/data";

#[test]
fn rules_that_leave_the_spec_go_and_other_peoples_stay() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, vpc());
    let id = ready(&world, GROUP, json!({"vpc": {"name": "main"}, "management": "Report"}));
    let first = hand::rules(&world, &id);
    world.edit(GROUP, json!({"ingress": [port(443)], "egress": [port(53)]}));
    world.await_ready(GROUP);
    hand::open_port(&world, &id, 22);
    await_drift(&world, GROUP, &[SSH_PATH]);

    world.edit(GROUP, json!({"ingress": null, "egress": null}));
    world.await_ready(GROUP);
    let rules = hand::rules(&world, &id);
    assert_eq!((rules.ingress, rules.egress), (vec![SSH.to_owned()], first.egress));
    assert!(world.status(GROUP).applied.keys().all(|path| !path.contains("gress")));
    assert_stays_unwritten(&world, world.mark());
}

#[test]
fn a_buckets_policy_and_expiry_go_and_a_single_value_stays() {
    let world = World::new();
    let _controller = world.start();
    let name = ready(&world, BUCKET, bucket());
    let statement = json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": format!("arn:aws:s3:::{name}/*")});
    let commit = json!({
        "versioning": "Enabled",
        "publicAccessBlock": {"blockPublicPolicy": false, "restrictPublicBuckets": false},
        "policy": {"Version": "2012-10-17", "Statement": [statement]},
        "lifecycle": {"rules": [{"id": "week", "expiration": {"days": 7}}]},
    });
    let manifest = |spec: Value| crate::harness::manifest(BUCKET, spec);
    world.apply(BUCKET, with(bucket(), commit));
    world.await_ready(BUCKET);

    world.await_published();
    let plan = world.plan(&[manifest(bucket())], "").shown(0);
    assert_contains(&plan, &["update", "lifecycle.rules[week]", "policy", "left as it is: versioning"]);
    world.apply(BUCKET, bucket());
    world.await_ready(BUCKET);
    let s3 = world.s3();
    let policy = block_on(s3.get_bucket_policy().bucket(&name).send()).unwrap_err().into_service_error();
    assert_eq!(policy.meta().code(), Some("NoSuchBucketPolicy"));
    let expiry = block_on(s3.get_bucket_lifecycle_configuration().bucket(&name).send())
        .unwrap_err()
        .into_service_error();
    assert_eq!(expiry.meta().code(), Some("NoSuchLifecycleConfiguration"));
    let block = block_on(s3.get_public_access_block().bucket(&name).send())
        .unwrap()
        .public_access_block_configuration
        .unwrap();
    assert_eq!((block.block_public_policy, block.restrict_public_buckets), (Some(true), Some(true)));
    let versioning = block_on(s3.get_bucket_versioning().bucket(&name).send()).unwrap().status.unwrap();
    assert_eq!(versioning.as_str(), "Enabled");
}

#[test]
fn a_list_is_left_as_it_is_when_it_is_ignored_or_only_observed() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, vpc());
    for (object, edit) in [
        (GROUP, json!({"ingress": null, "ignoreFields": ["ingress"]})),
        ("SecurityGroup/seen", json!({"ingress": null, "management": "Observe"})),
    ] {
        let id = ready(&world, object, group());
        world.edit(object, edit);
        world.await_ready(object);
        world.edit(object, json!({"ignoreFields": null, "management": "Enforce"}));
        world.await_ready(object);
        assert_eq!(ingress(&world, &id), [HTTPS], "{object}");
    }
}

#[test]
fn a_finished_replacement_goes_back_to_the_resource_that_it_retained() {
    let world = World::new();
    let _controller = world.start();
    let [one, two] = ["one", "two"].map(|word| format!("data-{word}-{}", world.account));
    let outputs = json!({"name": "data"});
    ready(
        &world,
        BUCKET,
        json!({"name": one, "replacePolicy": "CreateBeforeDelete", "writeOutputsTo": outputs}),
    );
    world.edit(BUCKET, json!({"name": two}));
    await_replaced(&world, BUCKET, &one);
    assert_eq!(tag_of(&world, &one, BINDING).unwrap(), RELEASED);

    world.edit(BUCKET, json!({"name": one}));
    assert_eq!(await_replaced(&world, BUCKET, &two), one);
    assert_eq!(world.resource_of(BUCKET).id, one);
    assert_eq!(tag_of(&world, &two, BINDING).unwrap(), RELEASED);
    assert_eq!(world.kubectl(&["get", "configmap", "data", "-o", "jsonpath={.data.id}"]), one);
    assert_eq!(world.calls_to("CreateBucket").len(), 2);
}

#[test]
fn without_a_record_of_the_retained_resource_adopt_leads_back_to_it() {
    let world = World::new();
    let _controller = world.start();
    let original = vpc_by_hand(&world);
    let described = block_on(world.ec2().describe_vpcs().vpc_ids(&original).send()).unwrap();
    let range = described.vpcs()[0].cidr_block().unwrap();
    ready(
        &world,
        VPC,
        adopting(&original, json!({"cidrBlock": range, "replacePolicy": "DeleteBeforeCreate"})),
    );
    world.edit(VPC, json!({"cidrBlock": "10.77.0.0/16"}));
    let second = await_replaced(&world, VPC, &original);
    world
        .kubernetes("PATCH", &format!("{}/status", world.path(VPC)), &json!({"status": {"retained": null}}))
        .unwrap();

    world.edit(VPC, json!({"cidrBlock": range}));
    assert_eq!(await_replaced(&world, VPC, &second), original);
    assert_eq!(world.inventory().len(), 1);
}

#[test]
fn taking_back_a_name_that_was_added_leads_back_to_the_retained_bucket() {
    let world = World::new();
    let _controller = world.start();
    let first = ready(&world, BUCKET, json!({"replacePolicy": "CreateBeforeDelete"}));
    world.edit(BUCKET, json!({"name": format!("data-named-{}", world.account)}));
    let second = await_replaced(&world, BUCKET, &first);

    world.edit(BUCKET, json!({"name": null}));
    assert_eq!(await_replaced(&world, BUCKET, &second), first);
    assert_stays_unwritten(&world, world.mark());
    assert_eq!(world.calls_to("CreateBucket").len(), 2);
}

#[test]
fn a_lock_that_has_to_stay_keeps_nothing_else_from_going() {
    let world = World::new();
    let _controller = world.start();
    let name = ready(&world, BUCKET, bucket());
    let commit = json!({
        "versioning": "Enabled",
        "objectLock": {"enabled": true, "defaultRetention": {"mode": "GOVERNANCE", "days": 1}},
        "lifecycle": {"rules": [{"id": "week", "expiration": {"days": 7}}]},
    });
    world.apply(BUCKET, with(bucket(), commit));
    world.await_ready(BUCKET);

    world.apply(BUCKET, bucket());
    world.await_ready(BUCKET);
    let s3 = world.s3();
    let lock = block_on(s3.get_object_lock_configuration().bucket(&name).send()).unwrap();
    assert_eq!(lock.object_lock_configuration.unwrap().rule, None);
    let expiry = block_on(s3.get_bucket_lifecycle_configuration().bucket(&name).send()).unwrap_err();
    assert_eq!(expiry.into_service_error().meta().code(), Some("NoSuchLifecycleConfiguration"));
}
