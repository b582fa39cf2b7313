//! Another tool that keeps changing a field.

use super::support::*;

#[test]
fn field_corrected_five_times_is_contested_while_others_are_still_corrected() {
    let world = World::new();
    let _controller = world.start();
    let id = ready(&world, VPC, with(vpc(), json!({"tags": {"team": "web", "stage": "live"}})));
    let mark = world.mark();
    for round in 0..5 {
        hand::set_tag(&world, &id, "team", &round.to_string());
        await_tag(&world, VPC, "team", Some("web"));
    }
    hand::set_tag(&world, &id, "team", "theirs");
    assert_contains(
        &world.await_condition(VPC, Drifted, "Contested").message,
        &["tags[team]", "ignoreFields"],
    );
    world.await_event(VPC, "Contested");

    hand::set_tag(&world, &id, "stage", "trial");
    await_tag(&world, VPC, "stage", Some("live"));
    assert_eq!(tag_of(&world, &id, "team").as_deref(), Some("theirs"));
    assert_eq!(world.aws_writes_since(mark).iter().filter(|call| call.mentions("team")).count(), 5);

    world.edit(VPC, json!({"tags": {"team": "db"}}));
    await_tag(&world, VPC, "team", Some("db"));
}
