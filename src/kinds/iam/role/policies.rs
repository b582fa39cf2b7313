//! A role's inline and attached policies.

use std::collections::BTreeMap;

use super::spec::IamRoleSpec;
use crate::{
    aws::{Aws, OrMissing, Policy},
    kinds::{
        Update,
        iam::common::{MISSING, PAGE_SIZE},
    },
    plan::Failure,
};

pub enum Edit<'a> {
    Put(&'a str, &'a Policy),
    Delete(&'a str),
    Attach(&'a str),
    Detach(&'a str),
}

impl Edit<'_> {
    pub async fn send(&self, aws: &Aws, role: &str) -> Result<(), Failure> {
        match *self {
            Self::Put(name, policy) => {
                let call = aws.iam.put_role_policy().role_name(role).policy_name(name);
                aws.write("iam:PutRolePolicy", call.policy_document(policy.to_json()).send()).await.map(drop)
            }
            Self::Delete(name) => {
                let call = aws.iam.delete_role_policy().role_name(role).policy_name(name);
                aws.write("iam:DeleteRolePolicy", call.send()).await.or_missing(MISSING).map(drop)
            }
            Self::Attach(arn) => {
                let call = aws.iam.attach_role_policy().role_name(role).policy_arn(arn);
                aws.write("iam:AttachRolePolicy", call.send()).await.map(drop)
            }
            Self::Detach(arn) => {
                let call = aws.iam.detach_role_policy().role_name(role).policy_arn(arn);
                aws.write("iam:DetachRolePolicy", call.send()).await.or_missing(MISSING).map(drop)
            }
        }
    }
}

/// Adds before it removes, so that a policy that is renamed or moved leaves no gap.
pub async fn update(aws: &Aws, update: &Update<'_, IamRoleSpec>) -> Result<(), Failure> {
    let edits = edits(update);
    let (additions, removals): (Vec<_>, Vec<_>) =
        edits.iter().partition(|edit| matches!(edit, Edit::Put(..) | Edit::Attach(_)));
    let (mut outcome, mut without_room) = (Ok(()), Vec::new());
    for addition in additions {
        match addition.send(aws, update.id()).await {
            Err(failure) if failure.has_code("LimitExceeded") && !removals.is_empty() => {
                without_room.push(addition);
            }
            Err(failure) if failure.is_passing() => return Err(failure),
            // One that is refused for good must not keep an unwanted permission in place.
            result => outcome = outcome.and(result),
        }
    }
    for edit in removals.into_iter().chain(without_room) {
        outcome = outcome.and(edit.send(aws, update.id()).await);
    }
    outcome
}

fn edits<'a>(update: &Update<'a, IamRoleSpec>) -> Vec<Edit<'a>> {
    let inline = |name| update.wanted.inline_policies.as_ref()?.get(name).filter(|policy| !policy.is_empty());
    let edits = update.changes.iter().filter_map(|change| {
        let (key, is_wanted) = (change.key()?, change.desired.is_some());
        Some(match (change.path.starts_with(super::spec::ATTACHED), is_wanted) {
            (true, true) => Edit::Attach(key),
            (true, false) => Edit::Detach(key),
            (false, true) => inline(key).map_or(Edit::Delete(key), |policy| Edit::Put(key, policy)),
            (false, false) => Edit::Delete(key),
        })
    });
    edits.collect()
}

pub async fn inline_names(aws: &Aws, role: &str) -> Result<Vec<String>, Failure> {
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

/// Those that `wanted` does not name come without their text: all that can happen to one is
/// removal, if Stayput once set it.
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
        if wanted.is_some() && spelling.is_none() {
            policies.insert(name, Policy::default());
            continue;
        }
        let call = aws.iam.get_role_policy().role_name(role).policy_name(&name);
        if let Some(answer) = aws.read("iam:GetRolePolicy", call.send()).await.or_missing(MISSING)? {
            policies
                .insert(spelling.cloned().unwrap_or(name), Policy::from_aws(Some(&answer.policy_document))?);
        }
    }
    Ok(policies)
}
