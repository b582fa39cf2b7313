//! S3 replaces a setting whole, and shows the old one for a while afterwards.

use super::*;

fn expiring(rules: &[(&str, i32)]) -> Value {
    let rule =
        |(id, days): &(&str, i32)| json!({"id": id, "filter": {"prefix": id}, "expiration": {"days": days}});
    json!({"rules": Vec::from_iter(rules.iter().map(rule))})
}

#[test]
fn lagging_lifecycle_rule_is_not_drift_and_is_not_written_again() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", "2m").start();
    ready(&world, BUCKET, json!({"lifecycle": expiring(&[("logs", 30)])}));
    world.configure(json!({"readLagSeconds": 3}));
    world.await_sweeps(2);

    let mark = world.mark();
    edit(&world, BUCKET, json!({"lifecycle": expiring(&[("logs", 60)])}));
    world.await_sweeps(2);
    assert_eq!(actions_since(&world, mark), ["PutBucketLifecycleConfiguration"]);
    assert_eq!(world.status(BUCKET).last_drift, None);
}

#[test]
fn second_edit_does_not_undo_a_first_that_reads_have_yet_to_show() {
    let world = World::new();
    let _controller = world.controller("controller").flag("--consistency-window", "2m").start();
    let open = json!({"blockPublicAcls": false, "blockPublicPolicy": false});
    let name =
        ready(&world, BUCKET, json!({"lifecycle": expiring(&[("typo", 1)]), "publicAccessBlock": open}));
    world.configure(json!({"readLagSeconds": 3600}));
    world.await_sweeps(2);

    for (rules, switch) in
        [(&[("a", 30)][..], "blockPublicAcls"), (&[("a", 30), ("b", 30)], "blockPublicPolicy")]
    {
        let mark = world.mark();
        let change = json!({"lifecycle": expiring(rules), "publicAccessBlock": {switch: true}, "tags": {switch: "set"}});
        world.edit(BUCKET, change);
        world.eventually("three writes", || {
            world.aws_writes_since(mark).iter().filter(|call| call.succeeded()).count() == 3
        });
    }
    let lifecycle = block_on(world.s3().get_bucket_lifecycle_configuration().bucket(&name).send()).unwrap();
    assert_eq!(Vec::from_iter(lifecycle.rules().iter().filter_map(|rule| rule.id())), ["a", "b"]);
    let block = block_on(world.s3().get_public_access_block().bucket(&name).send()).unwrap();
    let block = block.public_access_block_configuration.unwrap();
    assert_eq!([block.block_public_acls, block.block_public_policy], [Some(true); 2]);
    let bucket = world.resource_of(BUCKET);
    assert_eq!([bucket.tag("blockPublicAcls"), bucket.tag("blockPublicPolicy")], [Some("set"); 2]);
}
