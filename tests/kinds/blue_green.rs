//! A whole application stack, of nearly every kind, in one apply.

use serde_json::{Value, json};

use crate::harness::{World, block_on, documents, repository_file};

fn manifests() -> Vec<Value> {
    documents(&repository_file("examples/blue-green.yaml"))
}

fn lives_its_whole_life(world: &World, manifests: impl Iterator<Item = Value>) {
    let _controller = world.start();
    manifests.for_each(|manifest| world.try_apply(&manifest).unwrap());
    world.await_all_ready();
    for object in world.names() {
        assert_eq!(world.status(&object).id, Some(world.resource_of(&object).id));
    }
    assert_workers_have_a_way_out(world);
    world.assert_quiet();
    world.delete_all();
    assert_eq!(world.inventory(), []);
}

fn assert_workers_have_a_way_out(world: &World) {
    let [subnet, table, nat] = ["Subnet/private", "RouteTable/private", "NatGateway/staging"]
        .map(|object| world.resource_of(object).id);
    let instances = block_on(world.ec2().describe_instances().send()).unwrap();
    let instances = instances.reservations().iter().flat_map(|reservation| reservation.instances());
    assert_eq!(Vec::from_iter(instances.map(|instance| instance.subnet_id())), [Some(subnet.as_str()); 2]);
    let tables = block_on(world.ec2().describe_route_tables().route_table_ids(table).send()).unwrap();
    let table = &tables.route_tables()[0];
    assert_eq!(table.associations()[0].subnet_id, Some(subnet));
    assert!(table.routes().iter().any(|route| route.nat_gateway_id() == Some(&nat)));
}

#[test]
fn stack_applies_shuffled() {
    let (mut manifests, seed) = (manifests(), fastrand::u64(..));
    eprintln!("shuffled with the seed {seed}");
    fastrand::Rng::with_seed(seed).shuffle(&mut manifests);
    lives_its_whole_life(&World::new(), manifests.into_iter());
}

#[test]
fn stack_applies_in_reverse() {
    lives_its_whole_life(&World::new(), manifests().into_iter().rev());
}

#[test]
fn stack_applies_in_file_order_on_plain_moto() {
    let world = World::new();
    world.configure(json!({"plainMoto": true}));
    lives_its_whole_life(&world, manifests().into_iter());
}
