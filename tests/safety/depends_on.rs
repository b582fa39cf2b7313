//! `dependsOn`

use super::support::*;

fn after(kind: &str, name: &str) -> Value {
    json!({"dependsOn": [{"kind": kind, "name": name}]})
}

#[test]
fn each_generation_waits_while_drift_is_still_corrected_and_deletion_runs_in_reverse() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, with(with(vpc(), after("IamRole", "web")), json!({"tags": {"team": "web"}})));
    assert_contains(&world.await_reconciling(VPC, "WaitingForDependency").message, &["IamRole/web"]);
    world.assert_no_aws_writes_since(0);
    let name = ready(&world, ROLE, role());
    let id = world.await_ready(VPC);
    assert_in_order(&[first_call(&world, "TagRole", &name), first_call(&world, "CreateVpc", "")]);

    world.edit(ROLE, json!({"path": "/fixed/"}));
    world.await_stalled(ROLE, "ReplacementRequired");
    world.edit(VPC, json!({"tags": {"stage": "live"}}));
    world.await_reconciling(VPC, "WaitingForDependency");
    hand::set_tag(&world, &id, "team", "db");
    await_tag(&world, VPC, "team", Some("web"));
    assert_eq!(tag_of(&world, &id, "stage"), None);
    world.edit(ROLE, json!({"path": null}));
    await_tag(&world, VPC, "stage", Some("live"));

    world.edit(VPC, json!({"suspend": true}));
    world.delete(VPC);
    world.await_reconciling(VPC, "Suspended");
    world.delete(ROLE);
    assert_contains(&world.await_reconciling(ROLE, "WaitingForDependants").message, &[VPC]);
    world.edit(VPC, json!({"suspend": false}));
    world.await_gone(ROLE);
    assert_in_order(&[first_call(&world, "DeleteVpc", &id), first_call(&world, "DeleteRole", &name)]);
}

#[test]
fn cycle_stalls_each_member_by_name_and_heals_when_it_is_broken() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, with(vpc(), after("IamRole", "web")));
    world.apply(ROLE, with(role(), after("Subnet", "main")));
    world.apply(SUBNET, subnet());
    for member in [VPC, ROLE, SUBNET] {
        assert_contains(&world.await_stalled(member, "DependencyCycle").message, &[VPC, ROLE, SUBNET]);
    }
    world.assert_no_aws_writes_since(0);

    world.edit(ROLE, json!({"dependsOn": null}));
    world.await_all_ready();
    assert_one_resource_each(&world);
}

#[test]
fn unknown_kind_is_named_and_does_not_keep_the_object_from_being_deleted() {
    let world = World::new();
    let _controller = world.start();
    ready(&world, VPC, vpc());
    world.edit(VPC, after("Role", "web"));
    assert_contains(&world.await_stalled(VPC, "InvalidSpec").message, &["dependsOn[0].kind", "Role"]);
    remove(&world, VPC);
    assert_eq!(world.inventory(), []);
}
