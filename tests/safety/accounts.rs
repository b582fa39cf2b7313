//! `Account`: who may act in which AWS account, and on what terms.

use super::{support::*, tenant::Platform};
use crate::harness::{documents, manifest, repository_file};

#[test]
fn example_makes_its_vpc_through_the_role_with_the_accounts_region_and_tags() {
    let platform = Platform::new();
    let Platform { home, tenant, .. } = &platform;
    let example = repository_file("examples/accounts.yaml")
        .replace("111122223333", &tenant.account)
        .replace("[payments]", &format!("[{}]", tenant.namespace))
        .replace("namespace: payments", &format!("namespace: {}", tenant.namespace));
    let [account, ledger] = documents(&example).try_into().unwrap();
    let _controller = platform.controller().start();
    platform.apply_account(account);
    tenant.try_apply(&ledger).unwrap();
    tenant.await_ready("Vpc/ledger");
    let made = tenant.resource_of("Vpc/ledger");
    assert_eq!((made.region.as_deref(), made.tag("cost-center")), (Some("eu-west-1"), Some("4711")));
    let status = home.await_status("Account/payments", "to be Ready", |status| status.is_ready());
    assert_eq!(status.account_id.as_ref(), Some(&tenant.account));

    // New defaults move nothing, and yield to the object's own tags.
    home.edit(
        "Account/payments",
        json!({"region": "us-west-2", "defaultTags": {"cost-center": "1", "new": "1"}}),
    );
    tenant.edit("Vpc/ledger", json!({"tags": {"cost-center": "mine"}}));
    await_tag(tenant, "Vpc/ledger", "new", Some("1"));
    await_tag(tenant, "Vpc/ledger", "cost-center", Some("mine"));
    assert_eq!(tenant.await_ready("Vpc/ledger"), made.id);

    tenant.delete_all();
    assert_eq!(tenant.inventory(), []);
    let [assumed] = home.calls_to("AssumeRole").try_into().unwrap();
    assert_eq!(assumed.params["ExternalId"], "payments");
    platform.assert_own_credentials_served_no_object();
}

#[test]
fn missing_or_forbidden_account_means_no_call() {
    let platform = Platform::new();
    let Platform { home, tenant, account, .. } = &platform;
    let _controller = platform.controller().start();
    let observing = adopting("vpc-0123456789abcdef0", with(vpc(), json!({"management": "Observe"})));
    tenant.apply(VPC, platform.through_account(vpc()));
    tenant.apply("Vpc/observer", platform.through_account(observing));
    assert_contains(&tenant.await_reconciling(VPC, "WaitingForAccount").message, &[account]);

    let no_namespaces = json!({"roleArn": platform.terms()["roleArn"], "allowAdopt": true});
    platform.apply_account(manifest(account, no_namespaces));
    for object in [VPC, "Vpc/observer"] {
        assert_contains(
            &tenant.await_stalled(object, "AccountForbidden").message,
            &[account, &tenant.namespace],
        );
    }
    home.edit(account, json!({"allowedNamespaces": [home.namespace]}));
    home.await_status(account, "to be Ready", |status| status.is_ready());
    home.await_sweeps(2);
    remove(tenant, "Vpc/observer");
    platform.assert_no_call_in_tenants_account();

    home.edit(account, json!({"allowedNamespaces": ["*"]}));
    assert_eq!(tenant.await_ready(VPC), tenant.resource_of(VPC).id);
    platform.assert_own_credentials_served_no_object();
}

#[test]
fn object_that_loses_its_account_stops_and_never_falls_back_on_the_controllers_credentials() {
    let platform = Platform::new();
    let Platform { home, tenant, account, .. } = &platform;
    platform.open_account(json!({}));
    let controller = platform.controller().start();
    let id = ready(tenant, VPC, platform.through_account(vpc()));
    let mark = tenant.mark();

    home.edit(account, json!({"allowedNamespaces": []}));
    tenant.await_stalled(VPC, "AccountForbidden");
    tenant.edit(VPC, json!({"account": null, "tags": {"team": "web"}}));
    tenant.await_stalled(VPC, "AccountForbidden");
    home.edit(account, json!({"allowedNamespaces": ["*"], "roleArn": null}));
    assert_contains(&tenant.await_stalled(VPC, "AccountMismatch").message, &[&tenant.account, &home.account]);
    controller.kill();
    home.erase(account);
    let _controller = platform.controller().start();
    tenant.await_reconciling(VPC, "WaitingForAccount");
    tenant.assert_no_aws_writes_since(mark);
    platform.assert_own_credentials_served_no_object();

    platform.open_account(json!({}));
    await_tag(tenant, VPC, "team", Some("web"));
    assert_eq!(tenant.created(), [id]);
}

#[test]
fn search_for_orphans_outlasts_the_last_object_and_ends_with_the_account() {
    let platform = Platform::new();
    let Platform { home, tenant, account, .. } = &platform;
    platform.open_account(json!({}));
    let _controller = platform.controller().flag("--kinds", "vpc").start();
    ready(tenant, VPC, platform.through_account(vpc()));
    remove(tenant, VPC);
    tenant.await_sweeps(2);

    remove(home, account);
    // A sweep may have begun just before.
    home.await_sweeps(2);
    let mark = tenant.mark();
    home.await_sweeps(3);
    assert_eq!(Vec::from_iter(tenant.calls_since(mark).iter().map(Call::to_string)), [""; 0]);
}

/// The only test that may use this name, since all share one API server.
#[test]
fn default_account_governs_objects_that_name_none_even_while_accounts_are_slow_to_load() {
    let platform = Platform::new();
    let Platform { home, tenant, .. } = &platform;
    platform.apply_account(manifest("Account/default", platform.terms()));
    tenant.apply(VPC, vpc());
    home.apply(VPC, vpc());
    // The watch's listing. The checks for the CRD and for a restore ask for one item.
    home.fault(json!({"effect": "holdBefore", "resource": "accounts", "contains": "limit=500"}));
    let _controller = platform.controller().start();
    home.await_held(1);
    home.eventually("the objects to be loaded", || {
        home.calls_to("WATCH").iter().filter(|call| call.resource.as_deref() == Some("vpcs")).count() == 2
    });
    assert!(home.calls().iter().all(|call| !call.write || call.housekeeping));
    home.release_held();

    assert_eq!(tenant.await_ready(VPC), tenant.resource_of(VPC).id);
    assert_contains(&home.await_stalled(VPC, "AccountForbidden").message, &["Account/default"]);
    assert!(home.calls().iter().all(|call| !call.is_aws() || call.service == "sts"));
}

#[test]
fn require_account_refuses_objects_that_no_account_governs() {
    let platform = Platform::new();
    let Platform { home, tenant, .. } = &platform;
    platform.open_account(json!({}));
    let _controller = platform.controller().switch("--require-account").start();
    tenant.apply(VPC, vpc());
    assert_contains(&tenant.await_stalled(VPC, "AccountRequired").message, &["spec.account"]);
    platform.assert_no_call_in_tenants_account();
    ready(tenant, VPC, platform.through_account(vpc()));
    assert!(home.calls().iter().all(|call| !call.is_aws() || call.service == "sts"));
}

#[test]
fn require_account_cuts_off_no_resource_that_was_made_before_it() {
    let platform = Platform::new();
    let home = &platform.home;
    let controller = platform.controller().start();
    ready(home, VPC, vpc());
    controller.kill();

    let _controller = platform.controller().switch("--require-account").start();
    home.apply("Vpc/new", vpc());
    home.await_stalled("Vpc/new", "AccountRequired");
    home.edit(VPC, json!({"tags": {"team": "web"}}));
    await_tag(home, VPC, "team", Some("web"));
    home.delete_all();
    assert_eq!((home.created().len(), home.inventory()), (1, vec![]));
}

#[test]
fn adopting_observing_and_taking_back_what_was_released_need_allow_adopt() {
    let platform = Platform::new();
    let Platform { home, tenant, account, .. } = &platform;
    platform.open_account(json!({}));
    let _controller = platform.controller().start();
    let retained = platform.through_account(with(vpc(), json!({"deletionPolicy": "Retain"})));
    let (released, legacy) = (ready(tenant, VPC, retained.clone()), vpc_by_hand(tenant));
    remove(tenant, VPC);

    let mark = tenant.mark();
    tenant.apply(VPC, retained.clone());
    tenant.apply("Vpc/legacy", adopting(&legacy, retained.clone()));
    tenant.apply("Vpc/observer", adopting(&legacy, with(retained, json!({"management": "Observe"}))));
    for object in tenant.names() {
        assert_contains(&tenant.await_stalled(&object, "AdoptionRefused").message, &["allowAdopt", account]);
    }
    assert!(tenant.calls_since(mark).iter().all(|call| !call.write && !call.mentions(&legacy)));

    home.edit(account, json!({"allowAdopt": true}));
    assert_eq!((tenant.await_ready(VPC), tenant.await_ready("Vpc/legacy")), (released, legacy));
}

#[test]
fn account_in_use_outlasts_its_resources_and_starts_no_new_ones() {
    let platform = Platform::new();
    let Platform { home, tenant, account, .. } = &platform;
    platform.open_account(json!({}));
    let _controller = platform.controller().start();
    ready(tenant, VPC, platform.through_account(vpc()));
    home.delete(account);
    let user = format!("Vpc/{}/main", tenant.namespace);
    assert_contains(&home.await_reconciling(account, "WaitingForDependants").message, &[&user]);
    tenant.apply("Vpc/late", platform.through_account(vpc()));
    assert_contains(&tenant.await_reconciling("Vpc/late", "WaitingForAccount").message, &["being deleted"]);

    remove(tenant, VPC);
    home.await_gone(account);
    assert_eq!((tenant.created().len(), tenant.inventory()), (1, vec![]));
}

#[test]
fn account_deleted_just_before_its_first_create_stays_for_that_resource() {
    let platform = Platform::new();
    let Platform { home, tenant, account, .. } = &platform;
    platform.open_account(json!({}));
    let _controller = platform.controller().flag("--consistency-window", LONG_WINDOW).start();
    home.await_status(account, "to be Ready", |status| status.is_ready());
    tenant.fault(json!({"effect": "holdBefore", "action": "DescribeVpcs", "contains": OWNER}));
    tenant.apply(VPC, platform.through_account(vpc()));
    tenant.await_held(1);
    home.delete(account);
    home.await_sweeps(2);
    tenant.release_held();

    tenant.await_ready(VPC);
    home.await_reconciling(account, "WaitingForDependants");
}
