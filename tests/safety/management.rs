//! `management`: Observe and Report.

use super::support::*;

#[test]
fn observe_writes_nothing_whatever_else_the_spec_asks_for() {
    let world = World::new();
    let (network, doomed) = (vpc_by_hand(&world), vpc_by_hand(&world));
    let firewall = group_by_hand(&world, &network);
    hand::open_port(&world, &firewall, 22);
    role_by_hand(&world, "legacy");
    let eager = json!({
        "management": "Observe", "tags": {"team": "web"},
        "deletionPolicy": "Delete", "replacePolicy": "DeleteBeforeCreate", "ifMissing": "Recreate",
    });
    let _controller = world.start();
    world.apply(VPC, adopting(&network, with(vpc(), eager.clone())));
    world.apply("Vpc/doomed", adopting(&doomed, with(vpc(), eager.clone())));
    world.apply(GROUP, adopting(&firewall, with(group(), eager.clone())));
    world.apply(ROLE, adopting("legacy", with(role(), eager.clone())));
    world.apply("Vpc/absent", with(vpc(), eager));

    await_drift(&world, GROUP, &[SSH_PATH, "ingress[tcp 443 10.0.0.0/8]", "tags[team]"]);
    await_drift(&world, ROLE, &["tags[team]"]);
    assert_eq!(world.await_ready(VPC), network);
    world.await_stalled("Vpc/absent", "NothingToObserve");
    world.edit(VPC, json!({"cidrBlock": "10.9.0.0/16"}));
    await_drift(&world, VPC, &["cidrBlock", "tags[team]"]);
    world.await_ready("Vpc/doomed");
    hand::delete_vpc(&world, &doomed);
    world.await_stalled("Vpc/doomed", "ResourceMissing");

    world.delete_all();
    world.assert_no_aws_writes_since(0);
    assert_eq!(world.inventory().iter().filter(|found| found.tags.is_empty()).count(), 3);
}

#[test]
fn edit_made_under_observe_is_not_taken_up_by_report_and_deletion_leaves_the_resource() {
    let world = World::new();
    let _controller = world.start();
    let id = ready(&world, VPC, with(vpc(), json!({"tags": {"team": "web"}})));
    let mark = world.mark();
    world.edit(VPC, json!({"management": "Observe", "tags": {"team": "db"}}));
    await_drift(&world, VPC, &["tags[team]"]);
    world.edit(VPC, json!({"management": "Report"}));
    await_drift(&world, VPC, &["tags[team]"]);

    world.edit(VPC, json!({"management": "Observe"}));
    remove(&world, VPC);
    world.assert_no_aws_writes_since(mark);
    assert_eq!(tag_of(&world, &id, "team").as_deref(), Some("web"));
}

#[test]
fn report_applies_edits_and_leaves_drift_even_in_the_same_list_or_call() {
    let world = World::new();
    let _controller = world.start();
    let reported = json!({"management": "Report", "tags": {"team": "web", "stage": "trial"}});
    world.apply(VPC, vpc());
    let firewall = ready(&world, GROUP, with(group(), reported.clone()));
    let name = ready(&world, ROLE, with(with(role(), reported), json!({"maxSessionDuration": 3600})));

    let mark = world.mark();
    hand::open_port(&world, &firewall, 22);
    hand::set_tag(&world, &firewall, "team", "db");
    block_on(iam(&world).update_role().role_name(&name).max_session_duration(7200).send()).unwrap();
    await_drift(&world, GROUP, &[SSH_PATH, "tags[team]"]);
    await_drift(&world, ROLE, &["maxSessionDuration"]);
    world.await_event(GROUP, "DriftDetected");
    assert_stays_unwritten(&world, mark);

    world.edit(GROUP, json!({"ingress": [port(8443)], "tags": {"stage": "live"}}));
    world.edit(ROLE, json!({"description": "edited"}));
    world.await_all_ready();
    assert_eq!(ingress(&world, &firewall), [SSH, "tcp 8443 10.0.0.0/8"]);
    assert_eq!(["stage", "team"].map(|key| tag_of(&world, &firewall, key).unwrap()), ["live", "db"]);
    let edited = role_in_aws(&world, &name);
    assert_eq!((edited.description(), edited.max_session_duration), (Some("edited"), Some(7200)));
    await_drift(&world, GROUP, &[SSH_PATH, "tags[team]"]);

    world.edit(GROUP, json!({"management": "Enforce"}));
    await_drift(&world, GROUP, &[]);
    assert_eq!(ingress(&world, &firewall), ["tcp 8443 10.0.0.0/8"]);
    assert_eq!(tag_of(&world, &firewall, "team").as_deref(), Some("web"));
}

#[test]
fn report_does_not_recreate_what_was_deleted_by_hand() {
    let world = World::new();
    let _controller = world.start();
    let id = ready(&world, VPC, with(vpc(), json!({"management": "Report", "ifMissing": "Recreate"})));
    let mark = world.mark();
    hand::delete_vpc(&world, &id);
    assert_contains(&world.await_stalled(VPC, "ResourceMissing").message, &[&id, "management: Enforce"]);
    assert_stays_unwritten(&world, mark);

    world.edit(VPC, json!({"management": "Enforce"}));
    assert_eq!(await_replaced(&world, VPC, &id), world.resource_of(VPC).id);
}
