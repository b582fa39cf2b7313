//! An Account's `permissionsBoundary`.

use super::{support::*, tenant::Platform};

const BOUNDARY: &str = "arn:aws:iam::aws:policy/PowerUserAccess";

fn boundary_of(world: &World, name: &str) -> Option<String> {
    role_in_aws(world, name).permissions_boundary?.permissions_boundary_arn
}

#[test]
fn role_is_born_with_the_boundary_and_no_field_or_hold_sheds_it() {
    let platform = Platform::new();
    let tenant = &platform.tenant;
    platform.open_account(json!({"permissionsBoundary": BOUNDARY}));
    let _controller = platform.controller().start();
    let unwilling =
        json!({"permissionsBoundary": "", "ignoreFields": ["permissionsBoundary"], "management": "Report"});
    let name = ready(tenant, ROLE, platform.through_account(with(role(), unwilling)));
    assert_eq!(first_call(tenant, "CreateRole", &name).params["PermissionsBoundary"], BOUNDARY);

    let hold = aws_sdk_iam::types::Tag::builder().key(HOLD).value("2999-01-01").build().unwrap();
    block_on(iam(tenant).tag_role().role_name(&name).tags(hold).send()).unwrap();
    block_on(iam(tenant).delete_role_permissions_boundary().role_name(&name).send()).unwrap();
    tenant.eventually("the boundary to be back", || boundary_of(tenant, &name).as_deref() == Some(BOUNDARY));
}

#[test]
fn adopted_role_is_granted_nothing_until_it_has_the_boundary() {
    let platform = Platform::new();
    let tenant = &platform.tenant;
    platform.open_account(json!({"permissionsBoundary": BOUNDARY, "allowAdopt": true}));
    role_by_hand(tenant, "legacy");
    tenant.fault(denial("PutRolePermissionsBoundary"));
    let _controller = platform.controller().start();
    let granting = with(role(), json!({"inlinePolicies": {"read": reading(json!("*"))}}));
    tenant.apply(ROLE, platform.through_account(adopting("legacy", granting)));
    assert_contains(&tenant.await_stalled(ROLE, "AccessDenied").message, &["PutRolePermissionsBoundary"]);
    assert!(tenant.calls_to("PutRolePolicy").is_empty());

    tenant.clear_faults();
    tenant.eventually("the policy to be put", || !tenant.calls_to("PutRolePolicy").is_empty());
    assert_eq!(boundary_of(tenant, "legacy").as_deref(), Some(BOUNDARY));
}

#[test]
fn undoing_a_refused_edit_does_not_take_the_boundary_with_it() {
    let platform = Platform::new();
    let tenant = &platform.tenant;
    platform.open_account(json!({}));
    let _controller = platform.controller().start();
    let name = ready(tenant, ROLE, platform.through_account(role()));
    let undone = || tenant.events(ROLE).iter().filter(|event| event.reason == "RollingBack").count();
    tenant.fault(denial("PutRolePolicy"));
    let trust = json!({"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"});
    let policies = json!({"read": reading(json!("*"))});
    tenant
        .edit(ROLE, json!({"assumeRolePolicyDocument": {"Statement": [trust]}, "inlinePolicies": policies}));
    await_message(tenant, ROLE, &["not tried again"]);

    platform.open_account(json!({"permissionsBoundary": BOUNDARY}));
    tenant.eventually("the second attempt to be undone", || undone() == 2);
    await_message(tenant, ROLE, &["not tried again"]);
    assert_eq!(boundary_of(tenant, &name).as_deref(), Some(BOUNDARY));
}
