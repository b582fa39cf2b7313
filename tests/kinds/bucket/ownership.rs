//! Whose a bucket is, and which name it gets.

use aws_sdk_s3::types::{AbacStatus, BucketAbacStatus};
use stayput::api::ConditionType;

use super::*;

#[test]
fn a_bucket_whose_tags_are_replaced_stays_ours_though_its_region_moves_its_creation_date() {
    let world = World::new();
    let _controller = world.controller("controller").env("AWS_REGION", "eu-west-1").start();
    let name = ready(&world, BUCKET, json!({}));
    let config = world.s3().config().to_builder().region(aws_config::Region::new("eu-west-1"));
    let tag = aws_sdk_s3::types::Tag::builder().key("cost").value("1").build().unwrap();
    let tagging = aws_sdk_s3::types::Tagging::builder().tag_set(tag).build().unwrap();
    let s3 = aws_sdk_s3::Client::from_conf(config.build());
    block_on(s3.put_bucket_tagging().bucket(&name).tagging(tagging).send()).unwrap();
    world.eventually("its tags to be back", || world.resources_of(BUCKET).len() == 1);
    assert_eq!(world.resource_of(BUCKET).tag("cost"), Some("1"));
}

#[test]
fn a_bucket_that_shows_no_proof_is_not_called_in_sync_and_adopt_brings_it_back() {
    let world = World::new();
    let controller = world.start();
    let name = ready(&world, BUCKET, json!({"versioning": "Enabled"}));
    // S3's dates are in whole seconds.
    world.await_sweeps(3);
    controller.kill();
    hand::delete_bucket(&world, &name);
    hand::create_bucket(&world, &name);
    let _controller = world.start();
    world.await_stalled(BUCKET, "NameTaken");
    world.await_condition(BUCKET, ConditionType::Drifted, "NameTaken");
    edit(&world, BUCKET, json!({"adopt": {"id": name}}));
    assert_eq!((world.resource_of(BUCKET).id, world.status(BUCKET).adopted), (name, true));
}

#[test]
fn two_accounts_that_apply_the_same_manifest_get_a_bucket_each() {
    let (ours, theirs) = (World::new(), World::new());
    let controller = ours.start();
    let first = ready(&ours, BUCKET, json!({}));
    controller.kill();
    ours.erase(BUCKET);
    let keys = &theirs.caller("controller")["AWS_ACCESS_KEY_ID"];
    let _controller = ours.controller("controller").env("AWS_ACCESS_KEY_ID", keys).start();
    let second = ready(&ours, BUCKET, json!({}));
    assert_eq!((theirs.inventory()[0].id == second, first == second), (true, false));
}

#[test]
fn a_name_in_the_accounts_own_namespace_is_created_there() {
    let world = World::new();
    let _controller = world.start();
    let name = format!("data-{}-us-east-1-an", world.account);
    assert_eq!(ready(&world, BUCKET, json!({"name": name})), name);
}

#[test]
fn a_bucket_with_abac_is_adopted_retagged_and_released() {
    let world = World::new();
    let _controller = world.start();
    let name = format!("abac-{}", world.account);
    hand::create_bucket(&world, &name);
    let status = AbacStatus::builder().status(BucketAbacStatus::Enabled).build();
    block_on(world.s3().put_bucket_abac().bucket(&name).abac_status(status).send()).unwrap();
    ready(&world, BUCKET, json!({"adopt": {"id": name}, "tags": {"a": "1", "b": "2"}}));
    edit(&world, BUCKET, json!({"tags": {"a": null, "b": null, "team": "web"}}));
    world.delete(BUCKET);
    world.await_gone(BUCKET);
    let bucket = world.resource_of(BUCKET);
    assert_eq!(
        ["a", "b", "team", "stayput:binding"].map(|key| bucket.tag(key)),
        [None, None, Some("web"), Some("released")]
    );
}

#[test]
fn a_bucket_that_comes_back_says_that_its_data_is_gone() {
    let world = World::new();
    let _controller = world.start();
    let name = ready(&world, BUCKET, json!({}));
    hand::delete_bucket(&world, &name);
    let event = world.await_event(BUCKET, "ResourceMissing");
    assert!(event.r#type == "Warning" && event.message.contains("its data is gone"), "{event:?}");
    world.eventually("it to be back under its name", || hand::find(&world, &name).is_some());
}
