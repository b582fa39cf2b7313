use aws_sdk_ec2::primitives::Blob;

use super::*;

const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPvvwrxj9nSw/zUrk34WRuKY5GNUNF5Xrq2QTU4Pu0bc";

#[test]
fn key_is_compared_without_its_comment_and_a_strangers_name_is_left_alone() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    let name = ready(&world, "KeyPair/ops", json!({"publicKeyMaterial": format!("{KEY} laptop\n")}));
    let id = ready(&world, "Instance/web", instance(json!({"keyPair": named("ops")})));
    assert_eq!(read_instance(&world, &id).key_name, Some(name));

    let import = world.ec2().import_key_pair().key_name("theirs").public_key_material(Blob::new(KEY));
    block_on(import.send()).unwrap();
    let mark = world.mark();
    edit(&world, "KeyPair/ops", json!({"publicKeyMaterial": format!("{KEY} desktop")}));
    world.apply("KeyPair/rival", json!({"name": "theirs", "publicKeyMaterial": KEY}));
    world.await_stalled("KeyPair/rival", "NameTaken");
    world.delete("KeyPair/rival");
    world.await_gone("KeyPair/rival");
    world.assert_no_aws_writes_since(mark);
}
