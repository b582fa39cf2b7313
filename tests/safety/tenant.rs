//! A controller in one AWS account, and a tenant with a namespace and an AWS account of its own.

use super::support::*;
use crate::harness::{Launch, manifest};

pub struct Platform {
    /// Its record holds the calls to Kubernetes, and those made with the controller's own credentials.
    pub home: World,
    pub tenant: World,
    /// The name of the tenant's Account.
    pub name: String,
    /// The same, as `Account/name`.
    pub account: String,
}

impl Platform {
    pub fn new() -> Self {
        let (home, tenant) = (World::new(), World::new());
        home.configure(json!({"privateAccounts": true}));
        let name = format!("tenant-{}", tenant.account);
        Self { account: format!("Account/{name}"), name, home, tenant }
    }

    pub fn controller(&self) -> Launch<'_> {
        self.controller_as("controller")
    }

    pub fn controller_as(&self, label: &str) -> Launch<'_> {
        let namespaces = format!("{},{}", self.home.namespace, self.tenant.namespace);
        self.home.controller(label).flag("--watch-namespaces", &namespaces)
    }

    /// The spec of an Account that lets the tenant's namespace into the tenant's AWS account.
    pub fn terms(&self) -> Value {
        let role = format!("arn:aws:iam::{}:role/stayput", self.tenant.account);
        json!({"roleArn": role, "allowedNamespaces": [self.tenant.namespace]})
    }

    pub fn open_account(&self, more_terms: Value) {
        self.apply_account(manifest(&self.account, with(self.terms(), more_terms)));
    }

    /// No other test's controller sees it.
    pub fn apply_account(&self, mut manifest: Value) {
        manifest["metadata"]["labels"] = json!({"sandbox/private": self.home.account});
        self.home.try_apply(&manifest).unwrap();
    }

    pub fn through_account(&self, spec: Value) -> Value {
        with(spec, json!({"account": self.name}))
    }

    /// Whatever was done for an object, as opposed to signing in or listing the cluster's resources.
    #[track_caller]
    pub fn assert_own_credentials_served_no_object(&self) {
        let calls = self.home.calls().into_iter().filter(Call::is_aws);
        let served = calls.filter(|call| call.service != "sts" && !call.starts_sweep());
        assert_eq!(Vec::from_iter(served.map(|call| call.to_string())), [""; 0]);
    }

    #[track_caller]
    pub fn assert_no_call_in_tenants_account(&self) {
        assert_eq!(Vec::from_iter(self.tenant.calls().iter().map(Call::to_string)), [""; 0]);
    }
}
