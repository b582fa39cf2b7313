//! What a role should be.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    api::Arn,
    aws::Policy,
    kinds::native::iam::common::{NAME_PATTERN, PATH_PATTERN},
    plan::{Fields, diff::fields::Guard},
};

pub const TRUST: &str = "assumeRolePolicyDocument";
pub const BOUNDARY: &str = "permissionsBoundary";
pub const INLINE: &str = "inlinePolicies";
pub const ATTACHED: &str = "managedPolicyArns";
/// The batch, and the rollback group, of all that decides what the role may do and who may use it.
pub const RIGHTS: &str = "rights";

/// The most that the quota, 2,048 at first, can be raised to.
const MAX_TRUST_SIZE: usize = 8192;
const MAX_INLINE_SIZE: usize = 10_240;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IamRoleSpec {
    /// The name in AWS. Default: the object's name and a short hash. Fixed.
    #[schemars(length(min = 1, max = 64), pattern(NAME_PATTERN))]
    pub name: Option<String>,
    /// The path in its ARN, with a slash at each end. Default: /. Fixed.
    #[schemars(length(max = 512), pattern(PATH_PATTERN))]
    pub path: Option<String>,
    /// What the role is for.
    #[schemars(length(max = 1000))]
    pub description: Option<String>,
    /// The trust policy, which says who may assume the role: YAML or a JSON string.
    pub assume_role_policy_document: Policy,
    /// The longest that a session may last, in seconds.
    #[schemars(range(min = 3600, max = 43_200))]
    pub max_session_duration: Option<i32>,
    /// The managed policy that limits what the role can be allowed: an ARN or an arnOf, or "" for none. An Account's boundary overrides it.
    pub permissions_boundary: Option<Arn>,
    #[schemars(skip)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub boundary_is_imposed: bool,
    /// Policies by name, each YAML or a JSON string, of up to 10,240 characters in all. One that is added by hand is drift, and is removed if this field is given and it allows anything. An empty value removes one in any case.
    #[schemars(extend("maxProperties" = 200))]
    pub inline_policies: Option<BTreeMap<String, Policy>>,
    /// The managed policies to attach, each an ARN or an arnOf. Any other is detached.
    #[schemars(length(max = 50))]
    pub managed_policy_arns: Option<Vec<Arn>>,
}

impl IamRoleSpec {
    pub fn lay_out(&self, fields: &mut Fields) {
        fields.set("name", &self.name).fixed();
        fields.set("path", &self.path).fixed();
        fields.set("description", &self.description);
        fields.set(TRUST, self.assume_role_policy_document.canonical()).grants(true).rolled_back_with(RIGHTS);
        fields.set("maxSessionDuration", self.max_session_duration);
        let is_bounded = self.permissions_boundary.as_ref().is_some_and(|arn| arn.text() != Some(""));
        let boundary =
            fields.set(BOUNDARY, &self.permissions_boundary).limits(is_bounded).rolled_back_with(RIGHTS);
        if self.boundary_is_imposed {
            boundary.imposed();
        }
        fields.guarded = Some(Guard { map: INLINE, removes: self.inline_policies.is_some() });
        for (name, policy) in self.inline_policies.iter().flatten() {
            let entry = fields.entry(INLINE, name, policy.canonical());
            entry.grants(policy.allows()).limits(policy.denies()).rolled_back_with(RIGHTS);
        }
        if let Some(arns) = &self.managed_policy_arns {
            fields.list(ATTACHED);
            for policy in arns.iter().map(Arn::to_ref) {
                // Its ARN does not tell which of the two a policy does.
                let entry = fields.entry(ATTACHED, policy.as_str(), "attached").refers_to([&policy]);
                entry.grants(true).limits(true).rolled_back_with(RIGHTS);
            }
        }
    }

    pub fn check(&self) -> Result<(), String> {
        if self.assume_role_policy_document.is_empty() {
            return Err(format!("{TRUST} cannot be empty"));
        }
        self.assume_role_policy_document.check_size(TRUST, MAX_TRUST_SIZE)?;
        let inline = || self.inline_policies.iter().flatten();
        if let Some((name, _)) = inline().find(|(name, _)| !is_policy_name(name)) {
            return Err(format!("{INLINE}: {name:?} should be 1 to 128 letters, digits or any of _+=,.@-"));
        }
        let size: usize =
            inline().filter(|(_, policy)| !policy.is_empty()).map(|(_, policy)| policy.size()).sum();
        if size > MAX_INLINE_SIZE {
            return Err(format!("{INLINE} has {size} characters in all, and AWS allows {MAX_INLINE_SIZE}"));
        }
        let mut attached = self.managed_policy_arns.iter().flatten().filter_map(Arn::text);
        match attached.find(|text| !text.starts_with("arn:")) {
            Some(text) => Err(format!("{ATTACHED}: {text:?} is not an ARN")),
            None => Ok(()),
        }
    }

    /// `None` for a role that has none, or need not have one.
    pub fn boundary(&self) -> Option<&str> {
        self.permissions_boundary.as_ref()?.text().filter(|arn| !arn.is_empty())
    }
}

fn is_policy_name(name: &str) -> bool {
    (1..=128).contains(&name.len())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || "_+=,.@-".contains(character))
}
