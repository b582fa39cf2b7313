//! A bucket's name proves nothing.

use aws_sdk_s3::types::{CreateBucketConfiguration, Tag};

use super::*;

#[test]
fn bucket_made_by_hand_just_before_a_create_that_answers_200_is_name_taken_and_untouched() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", "8s").start();
    let name = format!("contested-{}", world.account);
    world.fault(json!({"effect": "holdBefore", "action": "CreateBucket"}));
    let spec =
        json!({"name": name, "versioning": "Enabled", "deletionPolicy": "Delete", "forceDestroy": true});
    world.apply(BUCKET, spec);
    world.await_held(1);
    let tag = Tag::builder().key("team").value("other").build().unwrap();
    let tagged = CreateBucketConfiguration::builder().tags(tag).build();
    block_on(world.s3().create_bucket().bucket(&name).create_bucket_configuration(tagged).send()).unwrap();
    let theirs = world.inventory();
    assert_eq!(world.release_held()[0].status, Some(200));

    world.await_stalled(BUCKET, "NameTaken");
    world.delete_all();
    assert_eq!(actions_since(&world, 0), ["CreateBucket"]);
    assert_eq!(world.inventory(), theirs);
}
