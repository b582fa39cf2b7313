//! `ignoreFields`

use aws_sdk_ec2::types::{IpPermission, IpRange};

use super::support::*;

#[test]
fn load_balancers_rule_and_one_tag_are_left_while_port_22_is_still_closed() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, vpc());
    let ignoring = json!({"ignoreFields": ["ingress[elbv2.k8s.aws/*]", "tags[shift]"], "tags": {"shift": "day", "team": "web"}});
    let id = ready(&world, GROUP, with(group(), ignoring));
    assert_eq!(tag_of(&world, &id, "shift").as_deref(), Some("day"));

    let range =
        IpRange::builder().cidr_ip("10.0.0.0/16").description("elbv2.k8s.aws/targetGroupBinding=shared");
    let rule =
        IpPermission::builder().ip_protocol("tcp").from_port(8080).to_port(8080).ip_ranges(range.build());
    let mark = world.mark();
    block_on(
        world.ec2().authorize_security_group_ingress().group_id(&id).ip_permissions(rule.build()).send(),
    )
    .unwrap();
    hand::set_tag(&world, &id, "shift", "night");
    hand::set_tag(&world, &id, "team", "db");
    hand::open_port(&world, &id, 22);
    await_ingress(&world, &id, &[HTTPS, "tcp 8080 10.0.0.0/16"]);
    await_tag(&world, GROUP, "team", Some("web"));
    world.assert_quiet();
    assert!(
        world.aws_writes_since(mark).iter().all(|call| !call.mentions("elbv2") && !call.mentions("shift"))
    );

    world.edit(GROUP, json!({"ignoreFields": null}));
    await_ingress(&world, &id, &[HTTPS]);
    await_tag(&world, GROUP, "shift", Some("day"));
}

#[test]
fn route_is_ignored_by_its_destination() {
    let world = World::new();
    let _controller = world.start();
    world.apply(VPC, vpc());
    let gateway = ready(&world, "InternetGateway/main", json!({"vpc": {"name": "main"}}));
    let spec = json!({"vpc": {"name": "main"}, "routes": [], "ignoreFields": ["routes[192.168.0.0/16]"]});
    let id = ready(&world, "RouteTable/main", spec);
    let mark = world.mark();
    for destination in ["192.168.0.0/16", "0.0.0.0/0"] {
        let call = world.ec2().create_route().route_table_id(&id).gateway_id(&gateway);
        block_on(call.destination_cidr_block(destination).send()).unwrap();
    }
    world.await_event("RouteTable/main", "DriftCorrected");
    let writes = world.aws_writes_since(mark);
    assert!(matches!(&writes[..], [only] if only.action == "DeleteRoute" && only.mentions("0.0.0.0/0")));
}

#[test]
fn ignored_fields_are_set_at_create_and_then_neither_edited_nor_a_reason_to_replace() {
    let world = World::new();
    let _controller = world.start();
    let spec = json!({
        "enableDnsHostnames": true, "replacePolicy": "DeleteBeforeCreate",
        "ignoreFields": ["cidrBlock", "enableDnsHostnames", "tags"],
    });
    let id = ready(&world, VPC, with(vpc(), spec));
    assert!(hand::has_dns_hostnames(&world, &id));

    let mark = world.mark();
    world
        .edit(VPC, json!({"cidrBlock": "10.9.0.0/16", "enableDnsHostnames": false, "tags": {"team": "web"}}));
    assert_eq!(world.await_ready(VPC), id);
    assert_stays_unwritten(&world, mark);

    // Ignoring all tags does not give up the proof of ownership.
    hand::remove_tags(&world, &id, [&OWNER.to_owned()]);
    world.eventually("the owner tag to be back", || tag_of(&world, &id, OWNER).is_some());
}

#[test]
fn path_that_names_no_field_stalls_before_any_write() {
    let world = World::new();
    let _controller = world.start();
    for (path, why) in
        [("cidr", "names no field"), ("tags.team", "names no field"), ("cidrBlock[x]", "no list or map")]
    {
        world.apply(VPC, with(vpc(), json!({"ignoreFields": ["tags[fine]", path]})));
        assert_contains(&world.await_stalled(VPC, "InvalidSpec").message, &["ignoreFields[1]", path, why]);
    }
    world.assert_no_aws_writes_since(0);
}
