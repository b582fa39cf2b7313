//! `replacePolicy`. The crash suite kills the controller at each step of it.

use super::support::*;

const NEW_RANGE: &str = "10.0.0.0/17";

fn create_first(spec: Value) -> Value {
    with(spec, json!({"replacePolicy": "CreateBeforeDelete"}))
}

fn delete_first(spec: Value) -> Value {
    with(spec, json!({"replacePolicy": "DeleteBeforeCreate"}))
}

#[test]
fn old_vpc_stays_with_both_ids_in_status_until_its_subnet_has_moved() {
    let world = World::new();
    let _controller = world.start();
    let (old, old_subnet) = (ready(&world, VPC, create_first(vpc())), ready(&world, SUBNET, subnet()));

    world.edit(VPC, json!({"cidrBlock": NEW_RANGE}));
    assert_contains(&world.await_reconciling(VPC, "WaitingForDependants").message, &[&old, SUBNET]);
    world.await_stalled(SUBNET, "ReplacementRequired");
    let status = world.status(VPC);
    let new = status.id.clone().unwrap();
    assert_eq!((status.previous_id(), world.resources_of(VPC).len()), (Some(&old), 2));

    world.edit(SUBNET, create_first(json!({})));
    assert_eq!(world.await_ready(VPC), new);
    assert_eq!(hand::vpc_of_subnet(&world, &await_replaced(&world, SUBNET, &old_subnet)), new);
    assert_in_order(&[
        first_call(&world, "CreateSubnet", &new),
        first_call(&world, "DeleteSubnet", &old_subnet),
        first_call(&world, "DeleteVpc", &old),
    ]);
    assert_eq!(world.status(VPC).previous, None);
    assert_one_resource_each(&world);
    world.assert_quiet();
}

#[test]
fn rule_moves_to_the_finished_new_group_before_the_old_one_goes() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, vpc());
    let old = ready(&world, GROUP, create_first(group()));
    let database = ready(&world, "SecurityGroup/db", with(group(), json!({"ingress": [port_for("web")]})));

    world.edit(GROUP, json!({"description": "another"}));
    let new = await_replaced(&world, GROUP, &old);
    assert_eq!(ingress(&world, &database), [format!("tcp 80 {new}")]);
    let mut grants = world.calls_to("AuthorizeSecurityGroupIngress");
    grants.retain(|call| call.mentions(&new));
    assert_eq!(Vec::from_iter(grants.iter().map(|call| &call.params["GroupId"])), [&new, &database]);
    grants.push(first_call(&world, "RevokeSecurityGroupIngress", &old));
    grants.push(first_call(&world, "DeleteSecurityGroup", &old));
    assert_in_order(&grants);
}

#[test]
fn same_name_or_range_is_a_conflict_that_delete_before_create_resolves() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, vpc());
    let old = ready(&world, SUBNET, create_first(subnet()));
    ready(&world, ROLE, create_first(with(role(), json!({"name": "web"}))));
    let mark = world.mark();
    world.edit(SUBNET, json!({"cidrBlock": "10.0.0.0/23"}));
    world.edit(ROLE, json!({"path": "/new/"}));
    for (object, why) in [(SUBNET, "10.0.0.0/23 overlaps 10.0.1.0/24"), (ROLE, "both be named web")] {
        assert_contains(
            &world.await_stalled(object, "ReplacementConflict").message,
            &[why, "DeleteBeforeCreate"],
        );
    }
    world.edit(ROLE, delete_first(json!({"deletionPolicy": "Retain"})));
    assert_contains(&world.await_stalled(ROLE, "ReplacementConflict").message, &["retained"]);
    world.assert_no_aws_writes_since(mark);

    world.edit(SUBNET, delete_first(json!({})));
    world.edit(ROLE, json!({"deletionPolicy": "Delete"}));
    world.await_all_ready();
    assert_in_order(&[first_call(&world, "DeleteSubnet", &old), first_call(&world, "CreateSubnet", "/23")]);
    assert_in_order(&[first_call(&world, "DeleteRole", "web"), first_call(&world, "CreateRole", "/new/")]);
    assert_one_resource_each(&world);
}

#[test]
fn delete_before_create_deletes_nothing_that_is_in_use_or_could_not_be_made_again() {
    let world = World::new();
    role_by_hand(&world, "taken");
    let _controller = world.start();
    world.apply(VPC, delete_first(vpc()));
    ready(&world, SUBNET, delete_first(subnet()));
    ready(&world, GROUP, delete_first(group()));
    ready(&world, ROLE, delete_first(role()));
    let mark = world.mark();
    world.edit(GROUP, json!({"description": "another", "vpc": {"name": "absent"}}));
    await_message(&world, GROUP, &["Vpc/absent does not exist"]);
    world.edit(ROLE, json!({"name": "taken"}));
    world.await_stalled(ROLE, "NameTaken");
    world.edit(VPC, json!({"cidrBlock": NEW_RANGE}));
    assert_contains(&world.await_stalled(VPC, "ReplacementConflict").message, &["used by", SUBNET]);
    assert_stays_unwritten(&world, mark);
}

#[test]
fn retained_resource_survives_either_order_and_loses_its_owner_tag() {
    let world = World::new();
    let _controller = world.start();
    let mut old = ready(&world, VPC, with(vpc(), json!({"deletionPolicy": "Retain"})));
    for edit in
        [create_first(json!({"cidrBlock": NEW_RANGE})), delete_first(json!({"cidrBlock": "10.222.0.0/16"}))]
    {
        // Releasing takes two calls, and the second must not be forgotten once the first has landed.
        world.fault(json!({"effect": "failBefore", "action": "DeleteTags"}));
        world.edit(VPC, edit);
        let new = await_replaced(&world, VPC, &old);
        assert_eq!(tag_of(&world, &old, BINDING).as_deref(), Some(RELEASED));
        assert_eq!(world.resource_of(VPC).id, new);
        old = new;
    }
    assert_eq!((world.faults_fired(), world.inventory().len()), (2, 3));
    assert!(world.calls_to("DeleteVpc").is_empty());
}

#[test]
fn replacement_that_aws_refuses_leaves_the_old_resource_and_can_be_undone() {
    let world = World::new();
    let _controller = world.start();
    let old = ready(&world, VPC, create_first(with(vpc(), json!({"tags": {"team": "web"}}))));
    world.fault(denial("CreateVpc"));
    world.edit(VPC, json!({"cidrBlock": NEW_RANGE}));
    world.await_stalled(VPC, "AccessDenied");
    assert_eq!(world.status(VPC).stage(), Some(Stage::InUse));
    hand::set_tag(&world, &old, "team", "db");

    world.edit(VPC, vpc());
    assert_eq!(world.await_ready(VPC), old);
    await_tag(&world, VPC, "team", Some("web"));
    assert_eq!(world.created(), [old]);
}

#[test]
fn undoing_the_edit_halfway_goes_back_to_the_old_resource_and_deletes_the_new() {
    let world = World::new();
    let _controller = world.start();
    let (old, child) = (ready(&world, VPC, create_first(vpc())), ready(&world, SUBNET, subnet()));
    world.edit(VPC, json!({"cidrBlock": NEW_RANGE}));
    world.await_stalled(SUBNET, "ReplacementRequired");

    world.edit(VPC, vpc());
    assert_eq!((world.await_ready(VPC), world.await_ready(SUBNET)), (old, child));
    assert_one_resource_each(&world);
}

#[test]
fn old_resource_that_a_stranger_uses_is_named_and_retain_lets_go_of_it() {
    let world = World::new();
    let _controller = world.start();
    let old = ready(&world, VPC, create_first(vpc()));
    let stranger = group_by_hand(&world, &old);
    world.edit(VPC, json!({"cidrBlock": NEW_RANGE}));
    await_message(&world, VPC, &["DeleteVpc", &stranger]);

    world.edit(VPC, json!({"deletionPolicy": "Retain"}));
    assert_eq!(await_replaced(&world, VPC, &old), world.resource_of(VPC).id);
    assert_eq!(tag_of(&world, &old, BINDING).as_deref(), Some(RELEASED));
}

#[test]
fn deletion_halfway_takes_both_resources() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, create_first(vpc()));
    ready(&world, SUBNET, subnet());
    world.edit(VPC, json!({"cidrBlock": NEW_RANGE}));
    world.await_reconciling(VPC, "WaitingForDependants");
    world.delete_all();
    assert_eq!((world.created().len(), world.inventory()), (3, vec![]));
}

#[test]
fn another_region_is_a_replacement_too() {
    let world = World::new();
    let _controller = world.start();
    let old = ready(&world, VPC, vpc());
    world.edit(VPC, json!({"region": "eu-west-1"}));
    assert_contains(&world.await_stalled(VPC, "ReplacementRequired").message, &["us-east-1 to eu-west-1"]);
    world.edit(VPC, create_first(json!({})));
    await_replaced(&world, VPC, &old);
    assert_eq!(world.resource_of(VPC).region.as_deref(), Some("eu-west-1"));
}
