use super::*;

const BLUE: &str = "AutoScalingGroup/shop-blue";
const GREEN: &str = "AutoScalingGroup/shop-green";

/// How many instances the group has, and how many target groups.
fn standing(world: &World, object: &str) -> (usize, usize) {
    let group = read_group(world, &world.resource_of(object).id);
    (group.instances().len(), group.target_group_arns().len())
}

#[test]
fn blue_serves_until_all_of_green_is_in_service() {
    let world = World::new();
    let _controller = world.start();
    world.apply_file("examples/switch-over/1-blue.yaml");
    world.await_all_ready();

    world.configure(json!({"launchFailure": "the image does not boot"}));
    world.apply_file("examples/switch-over/2-green.yaml");
    await_message(&world, GREEN, &["0 of its capacity of 2 in service"]);
    world.await_sweeps(2);
    await_message(&world, BLUE, &[GREEN, "is not ready"]);
    assert_eq!(standing(&world, BLUE), (2, 1));

    world.configure(json!({"launchFailure": null}));
    world.await_all_ready();
    assert_eq!((standing(&world, BLUE), standing(&world, GREEN)), ((0, 0), (2, 1)));
    world.delete_all();
    assert_eq!(world.inventory(), []);
}
