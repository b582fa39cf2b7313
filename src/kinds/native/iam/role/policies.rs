//! Reading a role's inline and attached policies.

use std::collections::BTreeMap;

use super::spec::IamRoleSpec;
use crate::{
    aws::{Aws, OrMissing, Policy},
    kinds::native::iam::common::{MISSING, PAGE_SIZE},
    plan::Failure,
};

async fn inline_names(aws: &Aws, role: &str) -> Result<Vec<String>, Failure> {
    let call = aws.iam.list_role_policies().role_name(role).max_items(PAGE_SIZE);
    let page = |marker| call.clone().set_marker(marker).send();
    aws.read_pages("iam:ListRolePolicies", page, |page| (Some(page.policy_names), page.marker)).await
}

pub async fn attached(aws: &Aws, role: &str) -> Result<Vec<String>, Failure> {
    let call = aws.iam.list_attached_role_policies().role_name(role).max_items(PAGE_SIZE);
    let page = |marker| call.clone().set_marker(marker).send();
    let policies =
        aws.read_pages("iam:ListAttachedRolePolicies", page, |page| (page.attached_policies, page.marker));
    Ok(policies.await?.into_iter().filter_map(|policy| policy.policy_arn).collect())
}

/// One that `wanted` bans with an empty value reads as empty while it is not there.
pub async fn read_inline(
    aws: &Aws,
    role: &str,
    wanted: Option<&IamRoleSpec>,
) -> Result<BTreeMap<String, Policy>, Failure> {
    let named = || wanted.into_iter().flat_map(|wanted| wanted.inline_policies.iter().flatten());
    let banned = named().filter(|(_, policy)| policy.is_empty());
    let mut policies: BTreeMap<_, _> = banned.map(|(name, none)| (name.clone(), none.clone())).collect();
    for name in inline_names(aws, role).await? {
        // IAM ignores the case of these names, so another spelling is the same policy.
        let spelling = named().map(|(named, _)| named).find(|named| named.eq_ignore_ascii_case(&name));
        let call = aws.iam.get_role_policy().role_name(role).policy_name(&name);
        if let Some(answer) = aws.read("iam:GetRolePolicy", call.send()).await.or_missing(MISSING)? {
            policies
                .insert(spelling.cloned().unwrap_or(name), Policy::from_aws(Some(&answer.policy_document))?);
        }
    }
    Ok(policies)
}
