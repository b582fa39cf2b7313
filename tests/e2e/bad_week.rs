//! A cluster, a proxy or an operator that misbehaves.

use crate::{harness::manifest, safety::support::*};

fn put_status(world: &World, object: &str, status: &Value) {
    let mut body = world.get(object);
    body["status"] = status.clone();
    world.kubernetes("PUT", &format!("{}/status", world.path(object)), &body).unwrap();
}

#[test]
fn a_policy_that_nests_too_deep_stalls_only_its_own_object() {
    let world = World::new();
    let nested = format!("{}1{}", "{\"a\":".repeat(130), "}".repeat(130));
    let policy = json!({"Statement": [{"Effect": "Allow", "Condition": "NESTED"}]});
    let text = manifest("IamPolicy/a-deep", json!({"policyDocument": policy}))
        .to_string()
        .replace("\"NESTED\"", &nested);
    let file = world.scratch("deep.json");
    std::fs::write(&file, text).unwrap();
    world.kubectl(&["apply", "--server-side", "-f", file.to_str().unwrap()]);

    let _controller = world.start();
    ready(&world, VPC, vpc());
    world.kubectl(&["wait", "--for=condition=Stalled", "iampolicies/a-deep", "--timeout=90s"]);
    assert_contains(
        &world.stayput("status").shown(0),
        &["spec.policyDocument: it nests deeper than the limit of 64"],
    );
    world.kubectl(&["delete", "iampolicies/a-deep", "--timeout=90s"]);
}

#[test]
fn an_older_status_finds_the_resource_that_is_bound_to_the_object() {
    let world = World::new();
    let controller = world.start();
    apply_network(&world);
    let objects = ["Instance/kept", "Instance/deleted", ROLE];
    let specs = [instance(), instance(), role()];
    let first = Vec::from_iter(objects.iter().zip(specs).map(|(object, spec)| ready(&world, object, spec)));
    let old = objects.map(|object| world.get(object)["status"].clone());
    first[..2].iter().for_each(|id| hand::terminate(&world, id));
    block_on(iam(&world).delete_role().role_name(&first[2]).send()).unwrap();
    let second = await_replaced(&world, objects[0], &first[0]);
    await_replaced(&world, objects[1], &first[1]);
    world.await_status(ROLE, "to be made again", |it| {
        it.is_ready() && json!(it.client_token) != old[2]["clientToken"]
    });
    let token = world.status(ROLE).client_token;

    controller.kill();
    objects.iter().zip(&old).for_each(|(object, status)| put_status(&world, object, status));
    world.delete(objects[1]);
    let (created, _controller) = (world.created(), world.start());
    assert_eq!(await_replaced(&world, objects[0], &first[0]), second);
    world.await_status(ROLE, "to be bound again", |it| it.is_ready() && it.client_token == token);
    world.await_gone(objects[1]);
    assert_eq!(world.created(), created);
    assert_one_resource_each(&world);
}

#[test]
fn a_status_that_is_restored_into_a_new_object_counts_for_nothing() {
    let world = World::new();
    let controller = world.start();
    let id = ready(&world, VPC, vpc());
    let status = world.get(VPC)["status"].clone();
    controller.kill();
    world.erase(VPC);
    world.apply(VPC, vpc());
    put_status(&world, VPC, &status);

    let _controller = world.start();
    let uid = world.get(VPC)["metadata"]["uid"].as_str().unwrap().to_owned();
    await_tag(&world, VPC, BINDING, Some(&binding(&uid, &id)));
    assert_eq!(world.await_ready(VPC), id);
    assert!(!world.status(VPC).adopted);
}

#[test]
fn a_reply_that_is_cut_short_is_a_failure_and_no_proof_of_a_deletion() {
    let world = World::new();
    let _controller = world.start();
    let id = ready(&world, VPC, vpc());
    world.configure(json!({"rewrites": [["DescribeVpcs", "(?s)(<vpcSet>).*", "\\1"]]}));
    assert_contains(
        &world.await_condition(VPC, Drifted, "RefreshFailed").message,
        &["ends before its root element"],
    );
    world.delete(VPC);
    world.await_stalled(VPC, "Retrying");
    assert_eq!(world.created(), [id]);
    world.configure(json!({"rewrites": []}));
    world.await_gone(VPC);
    assert_eq!(world.inventory(), []);
}

#[test]
fn a_retained_resource_stays_retained_although_its_release_was_never_tagged() {
    let world = World::new();
    let controller = world.start();
    let id = ready(&world, VPC, with(vpc(), json!({"deletionPolicy": "Retain"})));
    world.fault(denial("CreateTags"));
    remove(&world, VPC);
    world.clear_faults();
    controller.kill();

    let _controller = world.start();
    assert_eq!(ready(&world, VPC, vpc()), id);
    remove(&world, VPC);
    assert_eq!(tag_of(&world, &id, BINDING).unwrap(), RELEASED);
}

#[test]
fn two_controllers_that_disagree_back_off_and_say_so() {
    let (world, other) = (World::new(), World::new());
    let _first = world.controller("first").flag("--refresh-interval", "30s").start();
    ready(&world, VPC, vpc());
    let keys = &other.caller("second")["AWS_ACCESS_KEY_ID"];
    let _second =
        world.controller("second").flag("--refresh-interval", "30s").env("AWS_ACCESS_KEY_ID", keys).start();
    world.await_event(VPC, "AnotherController");

    let mark = world.mark();
    std::thread::sleep(std::time::Duration::from_secs(5));
    let writes =
        world.calls_since(mark).iter().filter(|call| call.subresource.as_deref() == Some("status")).count();
    assert!(writes <= 6, "{writes} status writes");
}

#[test]
fn another_cluster_name_is_refused_unless_a_flag_allows_it() {
    let world = World::new();
    let controller = world.start();
    ready(&world, VPC, vpc());
    world.await_published();
    controller.kill();

    let mut mistyped = world.controller("controller").flag("--cluster-name", "porduction").start();
    assert_eq!(mistyped.await_exit().code(), Some(1));
    assert_contains(&mistyped.log(), &["porduction", &world.cluster, "--allow-rename"]);
    let _renamed =
        world.controller("controller").flag("--cluster-name", "renamed").switch("--allow-rename").start();
    await_tag(&world, VPC, CLUSTER, Some("renamed"));
}

#[test]
fn a_controller_that_cannot_write_or_see_says_so_everywhere() {
    let world = World::new();
    let controller = world.start();
    world.apply(VPC, vpc());
    let id = ready(&world, GROUP, group());
    let refusal = json!({"effect": "failBefore", "resource": "securitygroups", "count": null, "status": 403, "code": "Forbidden"});
    let says = |metric: &str, text: &str| {
        controller.await_metric(metric, 1.0);
        let (code, body) = controller.http_get("/readyz");
        assert!(code == 503 && body.contains(text), "{code} {body}");
        world.eventually("doctor to say so", || {
            let doctor = world.stayput("doctor");
            doctor.code == 1 && doctor.out.contains(text)
        });
        assert_contains(&world.stayput("drift securitygroup/web").shown(0), &["1 not known", text]);
        world.clear_faults();
        controller.await_metric(metric, 0.0);
        world.eventually("readiness", || controller.http_get("/readyz").0 == 200);
    };

    world.fault(with(refusal.clone(), json!({"subresource": "status"})));
    hand::open_port(&world, &id, 22);
    says("unwritable_objects", "cannot write SecurityGroup");
    await_ingress(&world, &id, &[HTTPS]);

    world.fault(with(refusal, json!({"action": "WATCH"})));
    world.configure(json!({"kubernetesOutage": true}));
    world.configure(json!({"kubernetesOutage": false}));
    says("failing_watches", "cannot watch SecurityGroup");
}

#[test]
fn keys_that_are_rotated_in_the_credentials_file_are_picked_up() {
    let world = World::new();
    let file = world.scratch("credentials");
    let write = |label: &str| {
        let key = &world.caller(label)["AWS_ACCESS_KEY_ID"];
        std::fs::write(&file, format!("[default]\naws_access_key_id={key}\naws_secret_access_key=dummy\n"))
            .unwrap();
    };
    write("old");
    let launch = world.controller("controller").env("AWS_SHARED_CREDENTIALS_FILE", &file);
    let _controller = launch.without_env("AWS_ACCESS_KEY_ID").without_env("AWS_SECRET_ACCESS_KEY").start();
    ready(&world, VPC, vpc());

    write("new");
    world.fault(
        json!({"effect": "failBefore", "label": "old", "count": null, "status": 401, "code": "AuthFailure"}),
    );
    world.edit(VPC, json!({"tags": {"team": "web"}}));
    await_tag(&world, VPC, "team", Some("web"));
    assert_eq!(world.calls_to("CreateTags").last().unwrap().label, "new");
}

#[test]
fn a_status_that_cannot_be_read_stalls_the_object_and_is_kept() {
    let world = World::new();
    let _controller = world.start();
    let id = ready(&world, VPC, vpc());
    let far = json!({"status": {"boundAt": "9999-12-31T23:59:59Z"}});
    world.kubernetes("PATCH", &format!("{}/status", world.path(VPC)), &far).unwrap();
    world.kubectl(&["wait", "--for=condition=Stalled", "vpcs/main", "--timeout=90s"]);
    assert_contains(&world.stayput("status").shown(0), &["UnreadableStatus", "boundAt"]);
    assert_contains(&world.stayput("drift").shown(0), &["1 not known"]);
    assert_eq!(world.kubernetes("GET", &world.path(VPC), &Value::Null).unwrap()["status"]["id"], id);
}

#[test]
fn a_spec_too_large_for_status_is_refused_before_anything_is_made() {
    let world = World::new();
    let _controller = world.start();
    let ranges = Vec::from_iter((0..200).map(|number| format!("10.{number}.0.0/16")));
    let rules = Vec::from_iter(
        (1..=200).map(|port| json!({"protocol": "tcp", "fromPort": port, "cidrBlocks": ranges})),
    );
    world.apply(GROUP, json!({"vpc": {"id": "vpc-1"}, "ingress": rules}));
    assert_contains(
        &world.await_stalled(GROUP, "InvalidSpec").message,
        &["40001 fields and entries", "4000"],
    );
    assert_eq!(world.inventory(), []);
}

#[test]
fn page_tokens_that_go_round_are_a_failure() {
    let world = World::new();
    let _controller = world.start();
    ready(&world, VPC, vpc());
    ready(&world, "Vpc/other", vpc());
    // The first page names the second, and the second the first.
    let back = [
        "DescribeVpcs",
        "(?s)^((?:(?!nextToken).)*)(</DescribeVpcsResponse>)",
        "\\1<nextToken>0</nextToken>\\2",
    ];
    world.configure(json!({"pageSize": 1, "rewrites": [back]}));
    assert_contains(
        &world.await_condition(VPC, Drifted, "RefreshFailed").message,
        &["same page token twice"],
    );
}
