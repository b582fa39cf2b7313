//! Assumed roles: renewing them, and failing to.

use super::{support::*, tenant::Platform};
use crate::harness::manifest;

#[test]
fn credentials_are_renewed_before_they_expire_and_kept_while_renewal_fails() {
    let platform = Platform::new();
    let Platform { home, tenant, .. } = &platform;
    // Close enough to their end to be due for renewal at once.
    home.configure(json!({"sessionSeconds": 240}));
    platform.open_account(json!({}));
    let _controller = platform.controller().start();
    ready(tenant, VPC, platform.through_account(vpc()));
    tenant.eventually("a call with new keys", || tenant.calls().iter().any(|call| call.label != "session1"));

    home.fault(json!({"effect": "failBefore", "action": "AssumeRole", "count": null}));
    home.eventually("a renewal to fail", || home.faults_fired() > 0);
    tenant.edit(VPC, json!({"tags": {"team": "web"}}));
    await_tag(tenant, VPC, "team", Some("web"));
}

#[test]
fn roles_that_are_refused_or_slow_hold_up_no_other_account() {
    let platform = Platform::new();
    let Platform { home, tenant, .. } = &platform;
    home.fault(with(denial("AssumeRole"), json!({"contains": "role/broken"})));
    home.fault(json!({"effect": "holdBefore", "action": "AssumeRole", "contains": "role/slow"}));
    let _controller = platform.controller().flag("--concurrency", "1").start();
    for fault in ["broken", "slow"] {
        let (name, role) =
            (format!("{fault}-{}", home.account), format!("arn:aws:iam::{}:role/{fault}", tenant.account));
        platform.apply_account(manifest(
            &format!("Account/{name}"),
            with(platform.terms(), json!({"roleArn": role})),
        ));
        tenant.apply(&format!("Vpc/{fault}"), with(vpc(), json!({"account": name})));
    }
    assert_contains(&tenant.await_stalled("Vpc/broken", "AccessDenied").message, &["sts:AssumeRole"]);
    home.await_stalled(&format!("Account/broken-{}", home.account), "AccessDenied");
    home.await_held(1);

    platform.open_account(json!({}));
    let id = ready(tenant, VPC, platform.through_account(vpc()));
    ready(home, VPC, vpc());
    let mut slow = home.calls_to("AssumeRole");
    slow.retain(|call| call.mentions("role/slow"));
    assert_eq!(
        (slow.len(), tenant.created()),
        (1, vec![id]),
        "the others waited for the slow role's deadline"
    );

    home.release_held();
    home.clear_faults();
    tenant.await_all_ready();
}

#[test]
fn keys_that_aws_no_longer_takes_are_dropped_for_new_ones() {
    let platform = Platform::new();
    let Platform { home, tenant, .. } = &platform;
    platform.open_account(json!({}));
    let _controller = platform.controller().start();
    ready(tenant, VPC, platform.through_account(vpc()));

    tenant.fault(json!({
        "effect": "failBefore", "label": "session1", "count": null, "status": 403, "code": "InvalidClientTokenId",
    }));
    tenant.edit(VPC, json!({"tags": {"team": "web"}}));
    await_tag(tenant, VPC, "team", Some("web"));
    assert_eq!(home.calls_to("AssumeRole").len(), 2);
}
