//! Nothing is changed or deleted without proof that it is ours.

use serde_json::json;
use stayput::api::ownership::{BINDING, binding};

use super::{hand, specs::*};
use crate::harness::World;

#[test]
fn ownership_tags_stripped_by_hand_are_put_back() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    world.apply("Bucket/data", bucket());
    world.await_all_ready();
    let (vpc, bucket) = (world.resource_of("Vpc/main"), world.resource_of("Bucket/data"));
    let uid = world.get("Vpc/main")["metadata"]["uid"].clone();
    assert_eq!(vpc.tag(BINDING), Some(&*binding(uid.as_str().unwrap(), &vpc.id)));

    hand::remove_tags(&world, &vpc.id, vpc.tags.keys());
    hand::put_bucket_tags(&world, &bucket.id, &[("careless", "yes")]);
    let mut expected = bucket.clone();
    expected.tags.insert("careless".to_owned(), "yes".to_owned());
    world.eventually("the tags to return", || {
        let inventory = world.inventory();
        inventory.contains(&vpc) && inventory.contains(&expected)
    });
    assert_eq!(world.created().len(), 2);
}

#[test]
fn copy_with_our_tags_is_reported_and_neither_bound_nor_deleted_when_the_original_goes() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    let original = world.await_ready("Vpc/main");
    let copy = hand::create_vpc(&world, &world.resource_of("Vpc/main").tags);
    let as_made = hand::find(&world, &copy).unwrap();
    assert_contains(&world.await_event("Vpc/main", "DuplicateFound").message, &[&copy]);

    hand::delete_vpc(&world, &original);
    assert_ne!(await_replaced(&world, "Vpc/main", &original), copy);
    world.delete_all();
    assert_eq!(world.inventory(), [as_made]);
}

#[test]
fn existing_bucket_of_this_or_another_account_is_name_taken_and_untouched() {
    let (world, stranger) = (World::new(), World::new());
    let _controller = world.start();
    for (object, holder) in [("Bucket/near", &world), ("Bucket/far", &stranger)] {
        let name = format!("taken-{}", holder.account);
        hand::create_bucket(holder, &name);
        world.apply(object, with(bucket(), json!({"name": name, "versioning": "Enabled"})));
        assert_contains(&world.await_stalled(object, "NameTaken").message, &[&name]);
    }
    world.delete_all();
    world.assert_no_aws_writes_since(0);
    assert_eq!((world.inventory().len(), stranger.inventory().len()), (1, 1));
}

#[test]
fn two_objects_that_want_one_name_do_not_share_the_resource() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    for (kind, spec) in [("LaunchTemplate", template()), ("SecurityGroup", json!({"vpc": {"name": "main"}}))]
    {
        let (first, second) = (format!("{kind}/first"), format!("{kind}/second"));
        let spec = with(spec, json!({"name": "shared"}));
        world.apply(&first, spec.clone());
        let id = world.await_ready(&first);
        world.apply(&second, spec);
        world.await_stalled(&second, "NameTaken");
        world.delete(&second);
        world.await_gone(&second);
        assert_eq!(world.resource_of(&first).id, id);
    }
}

#[test]
fn stranger_who_reuses_the_name_of_a_deleted_bucket_keeps_it() {
    let (world, stranger) = (World::new(), World::new());
    let controller = world.start();
    let cases = [("Bucket/near", &world), ("Bucket/far", &stranger)];
    cases.iter().for_each(|(object, _)| world.apply(object, bucket()));
    world.await_all_ready();
    // Creation dates count in seconds, and the new buckets' have to differ.
    world.await_sweeps(3);
    controller.kill();
    for (object, holder) in cases {
        let name = world.resource_of(object).id;
        hand::delete_bucket(&world, &name);
        hand::create_bucket(holder, &name);
    }

    let mark = world.mark();
    let _controller = world.start();
    for (object, _) in cases {
        world.await_stalled(object, "NameTaken");
    }
    world.delete_all();
    world.assert_no_aws_writes_since(mark);
    assert_eq!((world.inventory().len(), stranger.inventory().len()), (1, 1));
}

#[test]
fn forbidden_bucket_is_not_taken_for_deleted() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Bucket/data", bucket());
    let name = world.await_ready("Bucket/data");
    world.fault(denial("GetBucketTagging"));
    world.await_stalled("Bucket/data", "AccessDenied");
    world.delete("Bucket/data");
    world.await_stalled("Bucket/data", "AccessDenied");
    assert_eq!(world.status("Bucket/data").id, Some(name));

    world.clear_faults();
    world.await_gone("Bucket/data");
    assert_eq!(world.inventory(), []);
}

#[test]
fn credentials_for_another_account_stall_and_never_read_as_deleted() {
    let (world, other) = (World::new(), World::new());
    let controller = world.start();
    world.apply("Vpc/main", vpc());
    world.await_ready("Vpc/main");
    controller.kill();

    let key = &other.caller("astray")["AWS_ACCESS_KEY_ID"];
    let astray = world.controller("astray").env("AWS_ACCESS_KEY_ID", key).start();
    assert_contains(
        &world.await_stalled("Vpc/main", "AccountMismatch").message,
        &[&world.account, &other.account],
    );
    world.delete("Vpc/main");
    world.await_stalled("Vpc/main", "AccountMismatch");
    astray.kill();
    other.assert_no_aws_writes_since(0);
    assert_one_resource_each(&world);

    let _controller = world.start();
    world.await_gone("Vpc/main");
    assert_eq!(world.inventory(), []);
}

#[test]
fn stale_cache_of_a_deleted_object_does_no_harm_to_its_namesake() {
    let world = World::new();
    let declare = || {
        world.apply("Vpc/main", vpc());
        world.apply("Bucket/data", bucket());
        world.await_all_ready();
    };
    let stale = world.controller("stale").start();
    declare();
    world.await_sweeps(1);
    world.configure(json!({"frozenWatches": ["stale"]}));
    stale.signal("STOP");
    let fresh = world.controller("fresh").start();
    world.delete_all();
    declare();
    fresh.kill();

    let (mark, before) = (world.mark(), world.inventory());
    stale.signal("CONT");
    // Long enough for the old resources to count as gone.
    world.await_sweeps(6);
    world.configure(json!({"frozenWatches": []}));
    world.await_sweeps(2);
    world.await_all_ready();
    world.assert_no_aws_writes_since(mark);
    assert_eq!(world.inventory(), before);
    assert_one_resource_each(&world);
}
