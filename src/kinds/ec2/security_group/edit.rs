//! The order in which rules are changed, so that wanted traffic never stops.

use std::slice;

use serde_json::Value;

use super::grant::Grant;
use crate::plan::{Cause, Change, Failure, FailureClass};

pub const NO_SUCH_RULE: &str = "InvalidPermission.NotFound";
const DUPLICATE: &str = "InvalidPermission.Duplicate";
const AT_QUOTA: &str = "RulesPerSecurityGroupLimitExceeded";

#[derive(Clone, Copy, Debug)]
pub enum Verb {
    Add,
    Reword,
    Revoke,
}

/// The rules of one group in one direction. One bad grant fails a whole call.
pub trait Rules: Sync {
    fn send(&self, verb: Verb, grants: &[Grant]) -> impl Future<Output = Result<(), Failure>> + Send;
}

pub async fn apply(rules: &impl Rules, changes: &[&Change]) -> Result<(), Failure> {
    let (mut additions, mut rewordings, mut removals) = (Vec::new(), Vec::new(), Vec::new());
    for change in changes {
        let grant = grant_of(change)?;
        match (&change.desired, &change.actual) {
            (None, _) => removals.push((change.cause, grant)),
            (Some(_), None) => additions.push(grant),
            (Some(_), Some(_)) => rewordings.push(grant),
        }
    }
    // At the quota, rules that nobody asked for are the first to make room.
    removals.sort_by_key(|(cause, _)| *cause != Cause::Drift);

    let added = add(rules, &additions, &mut removals).await;
    match added.as_ref().map_err(|failure| failure.class) {
        Ok(()) => {}
        // A bad rule in the spec must not keep open what was opened by hand.
        Err(FailureClass::Rejected | FailureClass::Denied | FailureClass::NotFound) => {
            removals.retain(|(cause, _)| *cause == Cause::Drift);
        }
        Err(_) => return added,
    }
    let removals: Vec<_> = removals.into_iter().map(|(_, grant)| grant).collect();
    let revoked = change_existing(rules, Verb::Revoke, &removals).await;
    let reworded = change_existing(rules, Verb::Reword, &rewordings).await;
    added.and(revoked).and(reworded)
}

fn grant_of(change: &Change) -> Result<Grant, Failure> {
    let description = change.desired.as_ref().and_then(Value::as_str).unwrap_or_default();
    let grant = change.key().and_then(|key| Grant::from_key(key, description));
    grant.ok_or_else(|| Failure::new(FailureClass::Rejected, format!("{} is not a valid rule", change.path)))
}

/// Takes out of `removals` whatever it had to revoke to make room.
async fn add(
    rules: &impl Rules,
    grants: &[Grant],
    removals: &mut Vec<(Cause, Grant)>,
) -> Result<(), Failure> {
    if grants.len() > 1 {
        match rules.send(Verb::Add, grants).await {
            Err(failure) if failure.has_code(DUPLICATE) || failure.has_code(AT_QUOTA) => {}
            outcome => return outcome,
        }
    }
    for grant in grants {
        while let Err(failure) = rules.send(Verb::Add, slice::from_ref(grant)).await {
            // Of a single grant, this says that it is there.
            if failure.has_code(DUPLICATE) {
                break;
            }
            let room = removals.iter().position(|(_, old)| old.peer.shares_quota_with(&grant.peer));
            let Some(index) = room.filter(|_| failure.has_code(AT_QUOTA)) else { return Err(failure) };
            let (_, old) = removals.remove(index);
            change_existing(rules, Verb::Revoke, &[old]).await?;
        }
    }
    Ok(())
}

/// A grant that AWS does not find holds up no other, and is left for the next read to settle.
async fn change_existing(rules: &impl Rules, verb: Verb, grants: &[Grant]) -> Result<(), Failure> {
    if grants.len() > 1 {
        match rules.send(verb, grants).await {
            Err(failure) if failure.has_code(NO_SUCH_RULE) => {}
            outcome => return outcome,
        }
    }
    let mut outcome = Ok(());
    for grant in grants {
        match rules.send(verb, slice::from_ref(grant)).await {
            Err(failure) if failure.has_code(NO_SUCH_RULE) => {
                outcome = Err(Failure { class: FailureClass::Busy, ..failure })
            }
            other => other?,
        }
    }
    outcome
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::{Cause::*, FailureClass::*, *};

    /// Fails the calls whose numbers it is given, and records each as its verb and ports.
    struct Scripted(Vec<(usize, FailureClass, &'static str)>, Mutex<Vec<String>>);

    impl Rules for Scripted {
        async fn send(&self, verb: Verb, grants: &[Grant]) -> Result<(), Failure> {
            let mut calls = self.1.lock();
            calls.push(format!(
                "{verb:?}{:?}",
                Vec::from_iter(grants.iter().map(|grant| grant.ports.unwrap().0))
            ));
            match self.0.iter().find(|(number, ..)| *number == calls.len()) {
                Some(&(_, class, code)) => {
                    Err(Failure { code: Some(code.into()), ..Failure::new(class, "") })
                }
                None => Ok(()),
            }
        }
    }

    /// Adds ports 1 and 2, and removes 3 (an edit) and 4 (drift).
    async fn swap(failures: &[(usize, FailureClass, &'static str)]) -> (String, Option<FailureClass>) {
        let changes = [(1, true, Edit), (2, true, Edit), (3, false, Edit), (4, false, Drift)].map(
            |(port, wanted, cause)| Change {
                desired: wanted.then(|| "".into()),
                actual: (!wanted).then(|| "".into()),
                ..Change::new(&format!("ingress[tcp {port} 10.0.0.0/8]"), None, None, cause)
            },
        );
        let rules = Scripted(failures.to_vec(), Mutex::default());
        let outcome = apply(&rules, &changes.each_ref()).await;
        (rules.1.into_inner().join(" "), outcome.err().map(|failure| failure.class))
    }

    #[tokio::test]
    async fn nothing_is_revoked_until_the_add_is_through() {
        assert_eq!(swap(&[]).await, ("Add[1, 2] Revoke[4, 3]".into(), None));
        assert_eq!(swap(&[(1, Busy, "Throttling")]).await, ("Add[1, 2]".into(), Some(Busy)));
    }

    #[tokio::test]
    async fn a_refused_add_still_closes_drift() {
        assert_eq!(swap(&[(1, Denied, "")]).await, ("Add[1, 2] Revoke[4]".into(), Some(Denied)));
    }

    #[tokio::test]
    async fn at_the_quota_the_least_is_revoked_first() {
        let outcome = swap(&[(1, Rejected, AT_QUOTA), (3, Rejected, AT_QUOTA)]).await;
        assert_eq!(outcome, ("Add[1, 2] Add[1] Add[2] Revoke[4] Add[2] Revoke[3]".into(), None));
    }

    #[tokio::test]
    async fn a_stale_read_of_one_rule_holds_up_no_other() {
        let outcome = swap(&[(1, Rejected, DUPLICATE), (2, Rejected, DUPLICATE)]).await;
        assert_eq!(outcome, ("Add[1, 2] Add[1] Add[2] Revoke[4, 3]".into(), None));
        let outcome = swap(&[(2, NotFound, NO_SUCH_RULE), (3, NotFound, NO_SUCH_RULE)]).await;
        assert_eq!(outcome, ("Add[1, 2] Revoke[4, 3] Revoke[4] Revoke[3]".into(), Some(Busy)));
    }
}
