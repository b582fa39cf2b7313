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
