//! What the demo shows.

use crate::harness::World;

#[test]
fn web_manifest_becomes_ready_stays_quiet_and_leaves_nothing_behind() {
    let world = World::new();
    let _controller = world.start();
    let objects = world.apply_file("examples/web.yaml");
    world.await_all_ready();
    for object in &objects {
        assert_eq!(world.status(object).id, Some(world.resource_of(object).id));
    }
    world.await_event("Vpc/web", "Created");
    let vpcs =
        crate::harness::block_on(world.ec2().describe_vpcs().vpc_ids(world.await_ready("Vpc/web")).send());
    assert_eq!(vpcs.unwrap().vpcs()[0].cidr_block(), Some("10.20.0.0/16"));
    world.assert_quiet();
    world.delete_all();
    assert_eq!(world.inventory(), []);
}
