//! Changing what a role may do and who may assume it. Limits go before grants, and leave after them.

use serde_json::Value;

use super::{
    policies,
    spec::{ATTACHED, BOUNDARY, IamRoleSpec, TRUST},
};
use crate::{
    aws::{Aws, OrMissing, Policy},
    kinds::{
        native::iam::{common::MISSING, managed_policy},
        resource::Update,
    },
    plan::{Cause, Change, Failure, diff::fields::top_level},
};

/// The order of the calls. Once one has failed, only those up to `AddLimit` and its own stage go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// Takes away what was given by hand.
    CloseDrift,
    AddLimit,
    /// From here to `Trust`, a call may narrow and widen at once, so it is undone if a later one fails.
    SwapBoundary,
    /// A policy that cannot be read, most likely because its ARN is mistyped.
    AddUnknown,
    AddMixed,
    Trust,
    AddGrant,
    /// After the additions, which may hold the statements that it loses.
    RewriteGrant,
    RemoveGrant,
    RemoveLimit,
}

enum Call {
    Boundary(Option<String>),
    Trust(Policy),
    Put(String, Policy),
    Delete(String),
    Attach(String),
    Detach(String),
}

pub async fn update(aws: &Aws, update: &Update<'_, IamRoleSpec>) -> Result<(), Failure> {
    let (wanted, mut steps) = (update.wanted, Vec::new());
    // Nothing is granted to or through a role that lacks its Account's boundary.
    if wanted.boundary_is_imposed
        && !update.touches(BOUNDARY)
        && wanted.boundary() != update.present.spec.boundary()
    {
        steps.push((Stage::AddLimit, Call::Boundary(wanted.boundary().map(str::to_owned))));
    }
    for change in update.changes {
        steps.push(step(aws, update, change).await);
    }
    send_in_order(aws, update.id(), steps, update.changes.iter().any(|change| change.undoes)).await
}

/// Takes every policy off a role that is to be deleted. Returns whether it had any.
pub async fn strip(aws: &Aws, role: &str) -> Result<bool, Failure> {
    let mut steps = Vec::new();
    for arn in policies::attached(aws, role).await? {
        steps.push((removal(managed_policy::document(aws, &arn).await.ok().as_ref()), Call::Detach(arn)));
    }
    for (name, policy) in policies::read_inline(aws, role, None).await? {
        steps.push((removal(Some(&policy)), Call::Delete(name)));
    }
    steps.sort_by_key(|(stage, _)| *stage);
    for (index, (_, call)) in steps.iter().enumerate() {
        call.send(aws, role).await.map_err(|failure| failure.after_disruption(index > 0))?;
    }
    Ok(!steps.is_empty())
}

async fn step(aws: &Aws, update: &Update<'_, IamRoleSpec>, change: &Change) -> (Stage, Call) {
    let key = change.key().unwrap_or_default().to_owned();
    let (stage, call, old) = match top_level(&change.path) {
        BOUNDARY => {
            let arn = change.text().filter(|arn| !arn.is_empty());
            let stage = match (arn, update.present.spec.boundary()) {
                (None, _) => Stage::RemoveLimit,
                (Some(_), Some(_)) if change.cause == Cause::Edit => Stage::SwapBoundary,
                (Some(_), _) => Stage::AddLimit,
            };
            return (stage, Call::Boundary(arn.map(str::to_owned)));
        }
        TRUST => (
            Stage::Trust,
            Call::Trust(to_send(change, Some(&update.wanted.assume_role_policy_document))),
            None,
        ),
        ATTACHED => {
            // A call that is alone needs no place in the order.
            let policy = match update.changes {
                [_] => None,
                _ => managed_policy::document(aws, &key).await.ok(),
            };
            match change.desired {
                Some(_) => (addition(policy.as_ref()), Call::Attach(key), None),
                None => (removal(policy.as_ref()), Call::Detach(key), policy),
            }
        }
        _ => {
            let new = to_send(change, update.wanted.inline_policies.as_ref().and_then(|all| all.get(&key)));
            let old = policy_in(change.actual.as_ref());
            (
                inline_stage(&old, &new),
                if new.is_empty() { Call::Delete(key) } else { Call::Put(key, new) },
                Some(old),
            )
        }
    };
    // A Deny that was added by hand leaves last, like any other.
    let closes_drift =
        change.cause == Cause::Drift && change.actual.is_some() && old.is_none_or(|old| old.allows());
    (if closes_drift { Stage::CloseDrift } else { stage }, call)
}

/// The policy as it was written, unless the change puts back another.
fn to_send(change: &Change, written: Option<&Policy>) -> Policy {
    let written = written.filter(|written| Some(written.canonical()) == change.desired);
    written.cloned().unwrap_or_else(|| policy_in(change.desired.as_ref()))
}

fn policy_in(value: Option<&Value>) -> Policy {
    value.and_then(|value| Policy::try_from(value.clone()).ok()).unwrap_or_default()
}

fn inline_stage(old: &Policy, new: &Policy) -> Stage {
    if old.is_empty() {
        addition(Some(new))
    } else if new.is_empty() {
        removal(Some(old))
    } else if new.denies() {
        Stage::AddMixed
    } else if old.denies() {
        Stage::RemoveLimit
    } else {
        Stage::RewriteGrant
    }
}

fn addition(policy: Option<&Policy>) -> Stage {
    match policy.map(|policy| (policy.allows(), policy.denies())) {
        None => Stage::AddUnknown,
        Some((false, _)) => Stage::AddLimit,
        Some((true, true)) => Stage::AddMixed,
        Some((true, false)) => Stage::AddGrant,
    }
}

fn removal(policy: Option<&Policy>) -> Stage {
    if policy.is_none_or(Policy::denies) { Stage::RemoveLimit } else { Stage::RemoveGrant }
}

async fn send_in_order(
    aws: &Aws,
    role: &str,
    mut steps: Vec<(Stage, Call)>,
    is_undo: bool,
) -> Result<(), Failure> {
    // Reversed, so that the next call is the last.
    steps.sort_by_key(|(stage, _)| *stage);
    steps.reverse();
    let (mut failed, mut disrupted): (Option<(Stage, Failure)>, bool) = (None, false);
    while let Some((stage, call)) = steps.pop() {
        let is_two_sided = (Stage::SwapBoundary..=Stage::Trust).contains(&stage);
        if failed.as_ref().is_some_and(|(at, _)| stage > Stage::AddLimit && (stage != *at || is_two_sided)) {
            break;
        }
        let mut outcome = call.send(aws, role).await;
        while outcome.as_ref().is_err_and(|failure| failure.has_code("LimitExceeded")) {
            let Some(index) = room_for(&call, &steps, is_undo).filter(|_| failed.is_none()) else { break };
            outcome = steps.remove(index).1.send(aws, role).await;
            if outcome.is_ok() {
                disrupted = true;
                outcome = call.send(aws, role).await;
            }
        }
        match outcome {
            Ok(()) => {
                // A policy that is yet to be put may be where the statements of a removed one go.
                let may_have_moved =
                    stage == Stage::RemoveGrant && steps.iter().any(|(_, it)| matches!(it, Call::Put(..)));
                disrupted |= is_two_sided || may_have_moved || stage == Stage::RewriteGrant;
            }
            Err(failure) => failed = failed.or(Some((stage, failure))),
        }
    }
    failed.map_or(Ok(()), |(_, failure)| Err(failure.after_disruption(disrupted)))
}

/// At a quota, the step that makes room: a grant that is to go. A limit does so only in a rollback, which
/// returns to what did fit.
fn room_for(call: &Call, steps: &[(Stage, Call)], is_undo: bool) -> Option<usize> {
    let makes_room =
        |(stage, old): &(Stage, Call)| (is_undo || *stage == Stage::RemoveGrant) && old.makes_room_for(call);
    let later =
        steps.iter().filter(|(_, it)| matches!((it, call), (Call::Attach(_), Call::Attach(_)))).count();
    let is_enough = is_undo || steps.iter().filter(|step| makes_room(step)).count() > later;
    steps.iter().position(makes_room).filter(|_| is_enough)
}

impl Call {
    fn makes_room_for(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Delete(_), Self::Put(..)) | (Self::Detach(_), Self::Attach(_)))
    }

    async fn send(&self, aws: &Aws, role: &str) -> Result<(), Failure> {
        match self {
            Self::Boundary(Some(arn)) => {
                let call = aws.iam.put_role_permissions_boundary().role_name(role).permissions_boundary(arn);
                aws.write("iam:PutRolePermissionsBoundary", call.send()).await.map(drop)
            }
            Self::Boundary(None) => {
                let call = aws.iam.delete_role_permissions_boundary().role_name(role);
                aws.write("iam:DeleteRolePermissionsBoundary", call.send()).await.map(drop)
            }
            Self::Trust(policy) => {
                let call =
                    aws.iam.update_assume_role_policy().role_name(role).policy_document(policy.to_json());
                aws.write("iam:UpdateAssumeRolePolicy", call.send())
                    .await
                    .map(drop)
                    .map_err(|failure| policy.explain_refusal(failure))
            }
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
