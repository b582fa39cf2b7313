//! `stayput refresh`

use insta::assert_snapshot;
use serde_json::json;
use stayput::api::{REFRESH_ANNOTATION, ownership};

use super::{on_a_terminal, unhurried};
use crate::{
    e2e::{hand, specs::*},
    harness::{Outcome, World},
};

/// Applies a Vpc whose create is held back, and which AWS will make on `release_held`. Returns its token.
fn leave_unresolved(world: &World, object: &str) -> String {
    world.fault(json!({"effect": "deliverLate", "action": "CreateVpc"}));
    world.apply(object, vpc());
    let status = world.await_status(object, "to be unresolved", |status| {
        status
            .conditions
            .iter()
            .any(|condition| ["CreateUnresolved", "Retrying"].contains(&&*condition.reason))
    });
    status.pending_operation.unwrap().token
}

fn import(world: &World, what: &str, more: &[&str]) -> Outcome {
    Outcome::of(world.command(&["refresh", "--import-pending-creates", what]).args(more))
}

fn owner_tags(world: &World, name: &str, token: &str) -> stayput::api::Tags {
    let owner = format!("Vpc/{}/{name}", world.namespace);
    let tags = [(ownership::CLUSTER, &*world.cluster), (ownership::OWNER, &owner), (ownership::TOKEN, token)];
    tags.map(|(key, value)| (key.to_owned(), value.to_owned())).into()
}

#[test]
fn aws_is_read_now_and_only_fix_corrects_a_report_object() {
    let world = World::new();
    let controller = unhurried(&world);
    let objects = [("Vpc/enforced", "Enforce"), ("Vpc/reported", "Report")];
    for (object, management) in objects {
        world.apply(object, with(vpc(), json!({"management": management, "tags": {"team": "web"}})));
    }
    for (object, _) in objects {
        hand::set_tag(&world, &world.await_ready(object), "team", "ops");
    }
    let teams = || objects.map(|(object, _)| world.resource_of(object).tags["team"].clone());
    assert_snapshot!("read", world.stayput("refresh").shown(0));
    assert_eq!(teams(), ["web", "ops"]);
    assert_snapshot!("fix", world.stayput("refresh vpc/reported --fix").shown(0));
    assert_eq!(teams(), ["web", "web"]);

    // The fix was for once, and any text in the annotation asks for a read.
    hand::set_tag(&world, &world.await_ready("Vpc/reported"), "team", "ops");
    world.patch("Vpc/reported", json!({"metadata": {"annotations": {REFRESH_ANNOTATION: "now"}}}));
    let status = world.await_status("Vpc/reported", "to answer", |status| {
        status.last_request.as_ref().is_some_and(|request| request.id == "now")
    });
    assert_eq!((status.drift.len(), teams()), (1, ["web".to_owned(), "ops".to_owned()]));

    world.fault(denial("DescribeVpcs"));
    assert_snapshot!("denied", world.stayput("refresh vpc/enforced").shown(1));
    assert_contains(&world.stayput("drift vpc/enforced").shown(0), &["1 not known", "AccessDenied"]);
    controller.kill();
    assert_contains(
        &world.stayput("refresh vpc/enforced --fix --timeout 1s").shown(1),
        &["no answer within 1s"],
    );
    assert!(world.get("Vpc/enforced")["metadata"]["annotations"][REFRESH_ANNOTATION].is_null());
    let mut writes = world.calls().into_iter().filter(|call| call.label == "person" && call.write);
    assert!(writes.all(|call| !call.is_aws() && call.subresource.is_none()));
}

#[test]
fn pending_creates_are_listed_then_imported_or_cleared() {
    let world = World::new();
    let _controller = unhurried(&world);
    world.apply("Vpc/taken", vpc());
    let taken = world.await_ready("Vpc/taken");
    let tokens = ["Vpc/a", "Vpc/b"].map(|object| leave_unresolved(&world, object));
    assert_snapshot!("pending", world.stayput("refresh").shown(0));

    let refusals =
        ["vpc/a vpc-00000000000000000".to_owned(), format!("vpc/a {taken}"), "vpc/taken vpc-1".to_owned()];
    assert_snapshot!(
        "refused",
        refusals.map(|what| import(&world, &what, &["vpc/a", "vpc/taken"]).shown(1)).join("\n")
    );
    assert_eq!(world.status("Vpc/a").pending_operation.unwrap().token, tokens[0]);

    let existing = hand::create_vpc(&world, &[].into());
    import(&world, &format!("VPC/a {existing}"), &["--clear-pending-creates"]).shown(0);
    assert_eq!(world.await_ready("Vpc/a"), existing);
    let fresh = world.await_ready("Vpc/b");
    for (object, token) in ["Vpc/a", "Vpc/b"].into_iter().zip(tokens) {
        assert_eq!(world.status(object).abandoned_tokens, [token]);
    }

    // Both creates land after all. Their tokens were not forgotten, so one resource is deleted, and the
    // other reported, as an adoption has made its object's default Retain.
    assert_eq!(world.release_held().len(), 2);
    world.stayput("refresh").shown(0);
    world.eventually("the late VPC to go", || world.inventory().len() == 4);
    assert_eq!((world.status("Vpc/a").duplicates.len(), world.resource_of("Vpc/b").id), (1, fresh));
}

#[test]
fn an_ambiguous_owner_is_settled_and_no_candidate_is_deleted() {
    let world = World::new();
    let twins =
        |name, token: &str| [(); 2].map(|()| hand::create_vpc(&world, &owner_tags(&world, name, token)));
    let (chosen, cleared) = (twins("chosen", "old"), twins("cleared", "old"));
    let controller = unhurried(&world);
    let token = leave_unresolved(&world, "Vpc/copied");
    controller.kill();
    let copied = twins("copied", &token);
    let _controller = unhurried(&world);
    for object in ["Vpc/chosen", "Vpc/cleared"] {
        world.apply(object, vpc());
    }
    for object in ["Vpc/chosen", "Vpc/cleared", "Vpc/copied"] {
        world.await_stalled(object, "AmbiguousOwner");
    }
    assert_contains(&import(&world, &format!("vpc/copied {}", chosen[0]), &[]).shown(1), &["is not one of"]);

    import(&world, &format!("vpc/chosen {}", chosen[1]), &["--clear-pending-creates"]).shown(0);
    assert_eq!(world.await_ready("Vpc/chosen"), chosen[1]);
    assert!(!cleared.contains(&world.await_ready("Vpc/cleared")));
    assert!(!copied.contains(&world.await_ready("Vpc/copied")));
    world.stayput("refresh").shown(0);
    assert_eq!(world.status("Vpc/copied").duplicates.len(), 2);
    assert_eq!((world.inventory().len(), world.calls_to("DeleteVpc").len()), (8, 0));
}

#[test]
fn on_a_terminal_it_asks_unless_told_to_skip() {
    let world = World::new();
    let _controller = unhurried(&world);
    let tokens = ["Vpc/a", "Vpc/b", "Vpc/c"].map(|object| leave_unresolved(&world, object));
    let skipped = on_a_terminal(&world, "refresh --skip-pending-creates", "c\n", &[]);
    assert!(skipped.contains("Create pending since") && !skipped.contains("[c]lear"), "{skipped}");

    let existing = hand::create_vpc(&world, &[].into());
    let shown = on_a_terminal(&world, "refresh", &format!("what?\ni\n{existing}\nclear\ns\n"), &[]);
    assert_contains(&shown, &["Vpc/a: imported", "Vpc/b: cleared"]);
    assert_eq!(world.await_ready("Vpc/a"), existing);
    assert_eq!(world.await_ready("Vpc/b"), world.resource_of("Vpc/b").id);
    assert_eq!(world.status("Vpc/c").pending_operation.unwrap().token, tokens[2]);
}
