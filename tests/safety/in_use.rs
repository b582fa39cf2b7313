//! What another object uses or asks for is not deleted, and what waits is still kept as specified.

use super::support::*;

#[test]
fn a_rename_in_one_commit_hands_the_resource_over() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, vpc());
    for (kind, spec) in [("ElasticIp", json!({})), ("SecurityGroup", group()), ("IamRole", role())] {
        let (old, new) = (format!("{kind}/old"), format!("{kind}/new"));
        let id = ready(&world, &old, spec.clone());
        world.apply(&new, adopting(&id, spec));
        assert_contains(&world.await_stalled(&new, "AdoptionRefused").message, &["handed over"]);
        remove(&world, &old);
        assert_contains(&world.await_event(&old, "HandedOver").message, &[&id, &new]);
        assert_eq!(world.await_ready(&new), id);
        assert_eq!(world.resource_of(&new).id, id);
    }
}

#[test]
fn a_group_whose_deletion_waits_still_has_its_drift_undone() {
    let world = World::new();
    let _controller = world.start();
    apply_network(&world);
    let id = ready(&world, GROUP, group());
    ready(&world, "Instance/web", with(instance(), json!({"securityGroups": [{"name": "web"}]})));
    world.delete(GROUP);
    world.await_reconciling(GROUP, "WaitingForDependants");

    hand::open_port(&world, &id, 22);
    world.await_event(GROUP, "DriftCorrected");
    assert_eq!(ingress(&world, &id), [HTTPS]);
    world.await_reconciling(GROUP, "WaitingForDependants");
}

#[test]
fn a_resource_stays_while_one_uses_it_whose_spec_has_moved_on() {
    let world = World::new();
    let _controller = world.start();
    let policy = ready(&world, "IamPolicy/read", json!({"policyDocument": reading(json!("*"))}));
    ready(
        &world,
        ROLE,
        with(role(), json!({"managedPolicyArns": [{"arnOf": {"kind": "IamPolicy", "name": "read"}}]})),
    );
    world.fault(denial("DetachRolePolicy"));
    world.edit(ROLE, json!({"managedPolicyArns": []}));
    world.await_stalled(ROLE, "AccessDenied");

    world.delete("IamPolicy/read");
    assert_contains(&world.await_reconciling("IamPolicy/read", "WaitingForDependants").message, &[ROLE]);
    assert_eq!(world.calls_to("DeletePolicy").len(), 0);
    world.clear_faults();
    world.await_gone("IamPolicy/read");
    assert!(hand::find(&world, &policy).is_none());
}

#[test]
fn a_gateway_stays_while_a_live_table_routes_to_it() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, vpc());
    let gateway = ready(&world, "InternetGateway/main", json!({"vpc": {"name": "main"}}));
    let route = json!({"destinationCidrBlock": "0.0.0.0/0", "internetGateway": {"name": "main"}});
    ready(&world, "RouteTable/main", json!({"vpc": {"name": "main"}, "routes": [route]}));

    world.delete("InternetGateway/main");
    assert_contains(
        &world.await_reconciling("InternetGateway/main", "WaitingForDependants").message,
        &["RouteTable/main"],
    );
    assert!(hand::find(&world, &gateway).is_some());
    world.edit("RouteTable/main", json!({"routes": []}));
    world.await_gone("InternetGateway/main");
}

#[test]
fn a_cycle_through_depends_on_and_a_later_reference_is_named() {
    let world = World::new();
    let _controller = world.start();
    let principal = json!({"AWS": {"arnOf": {"kind": "IamRole", "name": "web"}}});
    let statement =
        json!({"Effect": "Allow", "Principal": principal, "Action": "s3:GetObject", "Resource": "*"});
    world.apply(
        "Bucket/data",
        with(bucket(), json!({"policy": {"Version": "2012-10-17", "Statement": [statement]}})),
    );
    world.apply(ROLE, with(role(), json!({"dependsOn": [{"kind": "Bucket", "name": "data"}]})));
    assert_contains(
        &world.await_stalled(ROLE, "DependencyCycle").message,
        &["IamRole/web -> Bucket/data -> IamRole/web"],
    );
    world.await_stalled("Bucket/data", "DependencyCycle");
    world.edit(ROLE, json!({"dependsOn": null}));
    world.await_all_ready();
}

#[test]
fn a_gateway_stays_while_a_table_whose_status_cannot_be_read_names_it() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, vpc());
    let gateway = ready(&world, "InternetGateway/main", json!({"vpc": {"name": "main"}}));
    let route = json!({"destinationCidrBlock": "0.0.0.0/0", "internetGateway": {"name": "main"}});
    ready(&world, "RouteTable/main", json!({"vpc": {"name": "main"}, "routes": [route]}));
    let far = json!({"status": {"boundAt": "9999-12-31T23:59:59Z"}});
    world.kubernetes("PATCH", &format!("{}/status", world.path("RouteTable/main")), &far).unwrap();
    world.kubectl(&["wait", "--for=condition=Stalled", "routetables/main", "--timeout=90s"]);

    world.delete("InternetGateway/main");
    world.await_reconciling("InternetGateway/main", "WaitingForDependants");
    assert!(hand::find(&world, &gateway).is_some());
}
