//! Parts of a setting that a spec may leave out are never wiped, and import writes only specs that work.

use aws_sdk_s3::types as sdk;

use super::*;
use crate::harness::documents;

/// A versioned bucket that no object manages.
fn versioned(world: &World, name: &str) -> String {
    let name = format!("{name}-{}", world.account);
    hand::create_bucket(world, &name);
    let on = sdk::VersioningConfiguration::builder().status(sdk::BucketVersioningStatus::Enabled).build();
    block_on(world.s3().put_bucket_versioning().bucket(&name).versioning_configuration(on).send()).unwrap();
    name
}

fn replicate(world: &World, bucket: &str, rules: Vec<sdk::builders::ReplicationRuleBuilder>) {
    let to = sdk::Destination::builder()
        .bucket(format!("arn:aws:s3:::{}", versioned(world, "copy")))
        .build()
        .unwrap();
    let finish = |rule: sdk::builders::ReplicationRuleBuilder| {
        rule.status("Enabled".into()).destination(to.clone()).build().unwrap()
    };
    let all = sdk::ReplicationConfiguration::builder().role("arn:aws:iam::111122223333:role/copy");
    let all = all.set_rules(Some(rules.into_iter().map(finish).collect())).build().unwrap();
    block_on(world.s3().put_bucket_replication().bucket(bucket).replication_configuration(all).send())
        .unwrap();
}

/// Returns the spec that import writes for the bucket, once that is Ready under `Enforce`.
fn import_and_enforce(world: &World, bucket: &str) -> Value {
    let manifests = documents(&world.stayput("import --kind bucket").out);
    let mut spec = manifests.iter().find(|it| it["spec"]["name"] == bucket).unwrap()["spec"].clone();
    spec["management"] = json!("Enforce");
    let mark = world.mark();
    ready(world, BUCKET, spec.clone());
    world.assert_quiet();
    assert_eq!(actions_since(world, mark), ["PutBucketTagging"]);
    spec
}

#[test]
fn exclusions_are_imported_and_outlast_a_spec_that_leaves_them_out() {
    let world = World::new();
    let _controller = world.start();
    let name = versioned(&world, "data");
    let filter = sdk::ReplicationRuleFilter::builder()
        .not(sdk::ReplicationRuleNotOperator::builder().prefix("secret/").build());
    replicate(
        &world,
        &name,
        vec![sdk::ReplicationRule::builder().id("all").priority(1).filter(filter.build())],
    );
    let mut spec = import_and_enforce(&world, &name);
    let rule = spec["replication"]["rules"][0].as_object_mut().unwrap();
    assert_eq!(rule.remove("exclusions").unwrap()["prefixes"], json!(["secret/"]));

    rule.insert("priority".to_owned(), json!(2));
    ready(&world, BUCKET, spec.clone());
    let read = block_on(world.s3().get_bucket_replication().bucket(&name).send()).unwrap();
    let rule = read.replication_configuration.unwrap().rules.remove(0);
    assert_eq!(
        (rule.priority, rule.filter.unwrap().not.unwrap().prefix.unwrap()),
        (Some(2), "secret/".to_owned())
    );

    spec["replication"]["rules"][0]["id"] = json!("renamed");
    world.apply(BUCKET, spec);
    assert_contains(
        &world.await_stalled(BUCKET, "AwsRejected").message,
        &["might copy what the rule all excludes"],
    );
}

#[test]
#[expect(deprecated, reason = "the old form is what is tested")]
fn rules_of_the_old_form_and_an_expiration_that_ends_nothing_are_imported_as_specs_that_work() {
    let world = World::new();
    let _controller = world.start();
    let name = versioned(&world, "data");
    replicate(&world, &name, ["a", "b"].map(|id| sdk::ReplicationRule::builder().id(id).prefix(id)).into());
    let rule = sdk::LifecycleRule::builder()
        .id("tidy")
        .status("Enabled".into())
        .filter(sdk::LifecycleRuleFilter::builder().prefix("").build())
        .expiration(sdk::LifecycleExpiration::builder().expired_object_delete_marker(false).build())
        .noncurrent_version_expiration(
            sdk::NoncurrentVersionExpiration::builder().noncurrent_days(7).build(),
        );
    let rules = sdk::BucketLifecycleConfiguration::builder().rules(rule.build().unwrap()).build().unwrap();
    block_on(
        world.s3().put_bucket_lifecycle_configuration().bucket(&name).lifecycle_configuration(rules).send(),
    )
    .unwrap();
    let spec = import_and_enforce(&world, &name);
    assert_eq!([&spec["replication"]["rules"][1]["id"], &spec["lifecycle"]["rules"][0]["id"]], ["b", "tidy"]);
}

#[test]
fn an_edit_of_logging_keeps_who_may_read_the_logs() {
    let world = World::new();
    let _controller = world.start();
    let logs = json!({"arnOf": {"kind": "Bucket", "name": "logs"}, "suffix": "/*"});
    let delivery = json!({"Effect": "Allow", "Principal": {"Service": "logging.s3.amazonaws.com"}, "Action": "s3:PutObject", "Resource": logs});
    let target =
        ready(&world, "Bucket/logs", json!({"policy": {"Version": "2012-10-17", "Statement": [delivery]}}));
    let name = ready(&world, BUCKET, json!({}));
    let auditor = sdk::Grantee::builder().r#type(sdk::Type::CanonicalUser).id("auditor").build().unwrap();
    let grant = sdk::TargetGrant::builder().grantee(auditor).permission("READ".into()).build();
    let logging =
        sdk::LoggingEnabled::builder().target_bucket(target).target_prefix("a/").target_grants(grant);
    let status = sdk::BucketLoggingStatus::builder().logging_enabled(logging.build().unwrap()).build();
    block_on(world.s3().put_bucket_logging().bucket(&name).bucket_logging_status(status).send()).unwrap();

    edit(&world, BUCKET, json!({"logging": {"targetBucket": {"name": "logs"}, "targetPrefix": "b/"}}));
    let logging =
        block_on(world.s3().get_bucket_logging().bucket(&name).send()).unwrap().logging_enabled.unwrap();
    assert_eq!(
        (logging.target_prefix(), logging.target_grants()[0].grantee().unwrap().id()),
        ("b/", Some("auditor"))
    );
}
