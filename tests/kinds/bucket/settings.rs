//! The settings, and the spellings of them, that the example leaves out.

use aws_sdk_s3::types::{ObjectLockConfiguration, ObjectLockEnabled};

use super::*;

/// Asserts that the last such call has each of these in its XML.
#[track_caller]
fn assert_sent(world: &World, action: &str, parts: &[&str]) {
    let call = world.calls_to(action).pop().unwrap();
    let body = call.body.as_str().unwrap();
    parts.iter().for_each(|part| assert!(body.contains(part), "{part} is not in {body}"));
}

#[test]
fn intricate_settings_are_written_once_and_empty_ones_remove_them() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--refresh-budget", "100").start();
    let target = |service: &str, name: &str| format!("arn:aws:{service}:us-east-1:{}:{name}", world.account);
    let key = target("kms", "key/1234");
    world.apply("IamRole/copy", role_for("s3.amazonaws.com"));
    let far = ready(&world, "Bucket/far", json!({"region": "eu-west-1", "versioning": "Enabled"}));
    let logs = json!({
        "Effect": "Allow", "Principal": {"Service": "logging.s3.amazonaws.com"},
        "Action": "s3:PutObject", "Resource": {"arnOf": {"kind": "Bucket", "name": "logs"}, "suffix": "/*"},
    });
    ready(&world, "Bucket/logs", json!({"policy": {"Statement": [logs]}}));
    let created = ["s3:ObjectCreated:Put", "s3:ObjectCreated:Copy"];
    let lifecycle = json!([
        {"id": "dated", "status": "Disabled", "filter": {"prefix": "a/", "tags": {"b": "", "c": "d"}, "objectSizeLessThan": 9},
         "expiration": {"date": "2040-01-31"}, "transitions": [{"date": "2039-01-31", "storageClass": "GLACIER"}]},
        {"id": "markers", "filter": {"prefix": ""}, "expiration": {"expiredObjectDeleteMarker": true},
         "noncurrentVersionTransitions": [{"noncurrentDays": 30, "newerNoncurrentVersions": 2, "storageClass": "GLACIER"}]},
    ]);
    let replication = json!([
        {"id": "all", "deleteMarkerReplication": true, "destination": {"bucket": arn_of("Bucket", "far")}},
        {"id": "secret", "priority": 1, "filter": {"prefix": "s/", "tags": {"secret": "yes"}},
         "sseKmsEncryptedObjects": true, "replicaModifications": true,
         "destination": {"bucket": arn_of("Bucket", "far"), "account": world.account, "accessControlTranslation": true,
                         "replicaKmsKeyId": key, "metrics": true, "replicationTime": true}},
    ]);
    let spec = json!({
        "versioning": "Enabled",
        "lifecycle": {"rules": lifecycle},
        "corsRules": [{"allowedOrigins": ["https://b.example", "https://a.example"], "allowedMethods": ["GET"]}],
        "logging": {"targetBucket": {"name": "logs"}},
        "notifications": {
            "queues": [{"id": "q", "arn": target("sqs", "q"), "events": created, "prefix": "in/", "suffix": ".jpg"}],
            "topics": [{"id": "t", "arn": target("sns", "t"), "events": ["s3:ObjectRemoved:*"]}],
            "lambdaFunctions": [{"id": "f", "arn": target("lambda", "function:f"), "events": created, "prefix": "f/"}],
        },
        "website": {"redirectAllRequestsTo": {"hostName": "example.com", "protocol": "https"}},
        "replication": {"role": arn_of("IamRole", "copy"), "rules": replication},
    });
    let name = ready(&world, BUCKET, spec);
    world.assert_quiet();
    let dated = ["<Date>2040-01-31T00:00:00Z</Date>", "<ObjectSizeLessThan>9</ObjectSizeLessThan></And>"];
    assert_sent(&world, "PutBucketLifecycleConfiguration", &dated);
    assert_sent(
        &world,
        "PutBucketNotificationConfiguration",
        &["<Value>.jpg</Value>", "function:f</CloudFunction>"],
    );
    assert_sent(
        &world,
        "PutBucketReplication",
        &[&format!(":::{far}</Bucket>"), &key, "<Minutes>15</Minutes>"],
    );
    assert_sent(&world, "PutBucketWebsite", &["<HostName>example.com</HostName>"]);

    let none = json!({
        "lifecycle": {"rules": []}, "corsRules": [], "logging": {"enabled": false},
        "notifications": {"eventBridge": false}, "website": {"enabled": false}, "replication": {"rules": []},
    });
    ready(&world, BUCKET, none);
    let s3 = world.s3();
    assert!(block_on(s3.get_bucket_lifecycle_configuration().bucket(&name).send()).is_err());
    assert!(block_on(s3.get_bucket_cors().bucket(&name).send()).is_err());
    assert!(block_on(s3.get_bucket_website().bucket(&name).send()).is_err());
    assert!(block_on(s3.get_bucket_replication().bucket(&name).send()).is_err());
    assert_eq!(block_on(s3.get_bucket_logging().bucket(&name).send()).unwrap().logging_enabled, None);
    let told = block_on(s3.get_bucket_notification_configuration().bucket(&name).send()).unwrap();
    assert!(told.queue_configurations().is_empty() && told.topic_configurations().is_empty());
    assert_eq!(world.status(BUCKET).last_drift, None);
}

#[test]
fn object_lock_is_added_later_keeps_its_retention_and_cannot_be_turned_off() {
    let world = World::new();
    let _controller = world.start();
    let name = ready(&world, BUCKET, json!({}));
    let retention = || {
        let answer = block_on(world.s3().get_object_lock_configuration().bucket(&name).send()).unwrap();
        let retention = answer.object_lock_configuration?.rule?.default_retention?;
        Some((retention.mode?.to_string(), retention.days?))
    };
    let lock = json!({"enabled": true, "defaultRetention": {"mode": "GOVERNANCE", "days": 7}});
    edit(&world, BUCKET, json!({"versioning": "Enabled", "objectLock": lock}));
    assert_eq!(retention(), Some(("GOVERNANCE".to_owned(), 7)));

    let bare = ObjectLockConfiguration::builder().object_lock_enabled(ObjectLockEnabled::Enabled).build();
    block_on(world.s3().put_object_lock_configuration().bucket(&name).object_lock_configuration(bare).send())
        .unwrap();
    world.eventually("the retention to return", || retention().is_some());
    edit(&world, BUCKET, json!({"objectLock": {"defaultRetention": {"mode": "COMPLIANCE", "days": 1}}}));
    assert_eq!(retention(), Some(("COMPLIANCE".to_owned(), 1)));

    world.edit(BUCKET, json!({"objectLock": {"enabled": false, "defaultRetention": null}}));
    await_message(&world, BUCKET, &["cannot turn objectLock off"]);
    assert!(retention().is_some());
}

#[test]
fn settings_that_s3_would_refuse_are_named_before_any_call() {
    let world = World::new();
    let _controller = world.start();
    let copy = |id| json!({"id": id, "destination": {"bucket": "arn:aws:s3:::copy"}});
    let replicating = |rules| json!({"role": "arn:aws:iam::123456789012:role/copy", "rules": rules});
    for (spec, complaint) in [
        (json!({"objectLock": {"enabled": true}}), "objectLock needs versioning: Enabled"),
        (json!({"replication": replicating(json!([copy("a")]))}), "replication needs versioning: Enabled"),
        (json!({"replication": replicating(json!([copy("a"), copy("b")]))}), "has the priority 0 twice"),
        (json!({"encryption": {"kmsMasterKeyId": "alias/a"}}), "kmsMasterKeyId needs sseAlgorithm"),
        (json!({"lifecycle": {"rules": [{"id": "idle"}]}}), "lifecycle.rules[idle]: it needs an expiration"),
        (json!({"logging": {"targetPrefix": "a/"}}), "logging needs a targetBucket"),
        (json!({"website": {"errorDocument": "a.html"}}), "website needs an indexDocument"),
        (json!({"website": {"enabled": true}}), "website needs an indexDocument"),
        (json!({"website": {"enabled": false, "indexDocument": "a.html"}}), "website.enabled: false cannot"),
        (json!({"policy": {"Id": "x".repeat(20_480)}}), "AWS allows 20480"),
    ] {
        world.apply(BUCKET, spec);
        let stalled = world.await_stalled(BUCKET, "InvalidSpec");
        assert!(stalled.message.contains(complaint), "{stalled:?}");
    }
    world.assert_no_aws_writes_since(0);
}
