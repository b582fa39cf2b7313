//! `stayput drift`

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    e2e::{hand, specs::*},
    harness::World,
};

#[test]
fn present_and_corrected_drift_read_as_a_diff() {
    let world = World::new();
    let controller = world.start();
    world.apply("Vpc/main", with(vpc(), json!({"management": "Report", "tags": {"team": "web"}})));
    world.apply("SecurityGroup/web", json!({"vpc": {"name": "main"}, "description": "web", "ingress": []}));
    let (vpc, group) = (world.await_ready("Vpc/main"), world.await_ready("SecurityGroup/web"));
    assert_snapshot!("none", world.stayput("drift").shown(0));

    hand::open_port(&world, &group, 22);
    hand::set_tag(&world, &vpc, "team", "\u{9b}2J\u{202e}ops");
    world.await_event("SecurityGroup/web", "DriftCorrected");
    world.await_event("Vpc/main", "DriftDetected");
    controller.kill();
    let actor = json!({"status": {"lastDrift": {"actor": "arn:aws:iam::111122223333:role/on-call"}}});
    world.kubernetes("PATCH", &format!("{}/status", world.path("SecurityGroup/web")), &actor).unwrap();

    assert_snapshot!("text", world.stayput("drift").shown(2));
    assert_snapshot!("yaml", world.stayput("drift SECURITYGROUPS/Web -o yaml").shown(0));
    assert_eq!(world.stayput("drift securitygroup --since 0s -o json").json(0), json!({"objects": []}));
    world.assert_commands_wrote_nothing();
}
