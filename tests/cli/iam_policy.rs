//! `stayput iam-policy` and `--kinds`. Every world holds its calls to the full policy as it ends, and the
//! conformance suite holds each kind's to the least one.

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    e2e::specs::*,
    harness::{World, allowed_actions, assert_allowed},
};

#[test]
fn the_policy_grows_with_the_kinds_and_fits_a_role() {
    let world = World::new();
    let flags = "--kinds InstanceProfiles --pass-role arn:aws:iam::*:role/web-* --assume-role arn:aws:iam::*:role/stayput";
    assert_snapshot!("narrow", world.stayput(&format!("iam-policy {flags}")).shown(0));
    const INLINE_LIMIT: usize = 10_240;
    assert!(world.stayput("iam-policy").json(0).to_string().len() <= INLINE_LIMIT);
    let mut reads = allowed_actions(&["--read-only"]);
    assert!(reads.len() > 30);
    reads.retain(|action| ![":Describe", ":Get", ":List"].iter().any(|verb| action.contains(verb)));
    assert_eq!(Vec::from_iter(reads), [""; 0]);
}

#[test]
fn a_controller_keeps_to_its_kinds() {
    let world = World::new();
    let _controller =
        world.controller("controller").flag("--kinds", "subnet,iampolicy").switch("--read-only").start();
    apply_network(&world);
    assert_contains(&world.await_stalled("Subnet/main", "InvalidSpec").message, &["Vpc", "--kinds"]);
    world.await_published();
    world.eventually("a sweep", || !world.calls_to("ListPolicies").is_empty());
    assert_eq!(world.get("Vpc/main")["status"], json!({"observedGeneration": -1}));
    assert_allowed(&allowed_actions(&["--kinds", "subnet,iampolicy", "--read-only"]), &world.calls());
    assert_contains(&world.stayput("plan -f examples/kinds/vpc.yaml").shown(1), &["--kinds leaves out Vpc"]);
}
