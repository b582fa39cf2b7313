//! What deletion does to the objects in a bucket.

use aws_sdk_s3::{
    primitives::ByteStream,
    types::{ObjectLockLegalHold, ObjectLockLegalHoldStatus},
};

use super::*;

/// Returns the version's ID.
fn put(world: &World, bucket: &str, key: &str) -> Option<String> {
    let call = world.s3().put_object().bucket(bucket).key(key).body(ByteStream::from_static(b"x"));
    block_on(call.send()).unwrap().version_id
}

/// Versions and delete markers.
fn count(world: &World, bucket: &str) -> (usize, usize) {
    let page = block_on(world.s3().list_object_versions().bucket(bucket).send()).unwrap();
    (page.versions().len(), page.delete_markers().len())
}

fn assert_no_object_was_deleted(world: &World) {
    let actions = actions_since(world, 0);
    assert!(!actions.iter().any(|action| action.starts_with("DeleteObject")), "{actions:?}");
}

#[test]
fn versions_and_delete_markers_stay_until_force_destroy_is_set() {
    let world = World::new();
    let _controller = world.start();
    let name = ready(&world, BUCKET, json!({"deletionPolicy": "Delete", "forceDestroy": false}));
    put(&world, &name, "from before versioning");
    edit(&world, BUCKET, json!({"versioning": "Enabled"}));
    for key in ["report"; 8].into_iter().chain(["a b+c/é&<%41>", "tab\there"]) {
        put(&world, &name, key);
    }
    for key in ["report", "from before versioning"] {
        block_on(world.s3().delete_object().bucket(&name).key(key).send()).unwrap();
    }

    world.delete(BUCKET);
    let stalled = world.await_stalled(BUCKET, "AwsRejected");
    assert!(stalled.message.contains("forceDestroy: true"), "{stalled:?}");
    assert_no_object_was_deleted(&world);
    assert_eq!(count(&world, &name), (11, 2));

    // More pages than one attempt at the delete goes through.
    world.configure(json!({"pageSize": 1}));
    world.edit(BUCKET, json!({"forceDestroy": true}));
    world.await_gone(BUCKET);
    assert_eq!(world.inventory(), []);
    assert!(world.calls_to("ListObjectVersions").len() > 13);
}

#[test]
fn force_destroy_empties_no_bucket_that_is_retained_a_strangers_or_not_to_be_deleted() {
    let world = World::new();
    let _controller = world.start();
    let theirs = format!("theirs-{}", world.account);
    block_on(world.s3().create_bucket().bucket(&theirs).send()).unwrap();
    world.apply("Bucket/taken", json!({"name": theirs, "deletionPolicy": "Delete", "forceDestroy": true}));
    let retained = ready(&world, "Bucket/retained", json!({"forceDestroy": true}));
    let guarded = ready(&world, BUCKET, json!({"deletionPolicy": "Delete", "forceDestroy": true}));
    world.await_stalled("Bucket/taken", "NameTaken");
    let buckets = [theirs, retained, guarded];
    buckets.iter().for_each(|name| drop(put(&world, name, "precious")));

    world.fault(
        json!({"effect": "failBefore", "action": "DeleteBucket", "count": null, "status": 403, "code": "AccessDenied"}),
    );
    world.names().iter().for_each(|object| world.delete(object));
    world.await_stalled(BUCKET, "AccessDenied");
    world.eventually("the other objects to go", || world.names() == [BUCKET]);
    assert_no_object_was_deleted(&world);
    assert_eq!(buckets.map(|name| count(&world, &name)), [(1, 0); 3]);
}

#[test]
fn locked_version_is_named_and_never_forced() {
    let world = World::new();
    let _controller = world.start();
    let spec = json!({
        "deletionPolicy": "Delete", "forceDestroy": true, "versioning": "Enabled", "objectLock": {"enabled": true},
    });
    let name = ready(&world, BUCKET, spec);
    let version = put(&world, &name, "evidence");
    let hold = |status| {
        let call = world.s3().put_object_legal_hold().bucket(&name).key("evidence");
        let hold = ObjectLockLegalHold::builder().status(status).build();
        block_on(call.set_version_id(version.clone()).legal_hold(hold).send()).unwrap();
    };
    hold(ObjectLockLegalHoldStatus::On);

    world.delete(BUCKET);
    await_message(&world, BUCKET, &["DeleteObjectVersion", "evidence"]);
    assert_eq!(count(&world, &name), (1, 0));
    hold(ObjectLockLegalHoldStatus::Off);
    world.await_gone(BUCKET);
    assert_eq!(world.inventory(), []);
}
