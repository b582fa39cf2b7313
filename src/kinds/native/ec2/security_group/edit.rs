//! The order in which rules are changed, so that wanted traffic never stops.

use std::slice;

use super::grant::Grant;
use crate::{
    kinds::native::ec2::quota,
    plan::{Cause, Change, Failure, FailureClass},
};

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
    let [by_hand, mut removals] = [Cause::Drift, Cause::Edit].map(|wanted| {
        Vec::from_iter(removals.iter().filter(|(cause, _)| *cause == wanted).map(|(_, grant)| grant.clone()))
    });

    // A bad rule in the spec must not keep open what was opened by hand.
    let closed = change_existing(rules, Verb::Revoke, &by_hand).await;
    let mut added = add(rules, &additions, &mut removals).await;
    // The rules that a rollback returns to did fit before.
    if changes.iter().any(|change| change.undoes) && added.as_ref().is_err_and(|it| it.has_code(AT_QUOTA)) {
        change_existing(rules, Verb::Revoke, &std::mem::take(&mut removals)).await?;
        added = add(rules, &additions, &mut removals).await;
    }
    if added.is_ok() {
        added = change_existing(rules, Verb::Revoke, &removals).await;
    }
    quota::first_cause(closed, added).and(change_existing(rules, Verb::Reword, &rewordings).await)
}

fn grant_of(change: &Change) -> Result<Grant, Failure> {
    let description = change.text().unwrap_or_default();
    let grant = change.key().and_then(|key| Grant::from_key(key, description));
    grant.ok_or_else(|| Failure::new(FailureClass::Rejected, format!("{} is not a valid rule", change.path)))
}

/// Takes out of `removals` whatever it had to revoke to make room.
async fn add(rules: &impl Rules, grants: &[Grant], removals: &mut Vec<Grant>) -> Result<(), Failure> {
    if grants.len() > 1 {
        match rules.send(Verb::Add, grants).await {
            Err(failure) if failure.has_code(DUPLICATE) || failure.has_code(AT_QUOTA) => {}
            outcome => return outcome,
        }
    }
    let mut has_revoked = false;
    for (index, grant) in grants.iter().enumerate() {
        let mut outcome = add_one(rules, grant).await;
        if let Some(failure) = outcome.as_ref().err().filter(|failure| failure.has_code(AT_QUOTA)) {
            let room = quota::room(&grants[index..], removals, |old, new| old.peer.makes_room_for(&new.peer));
            let old =
                removals.remove(room.ok_or_else(|| quota::no_room(failure).after_disruption(has_revoked))?);
            outcome = change_existing(rules, Verb::Revoke, &[old]).await;
            if outcome.is_ok() {
                has_revoked = true;
                outcome = add_one(rules, grant).await;
            }
        }
        outcome.map_err(|failure| failure.after_disruption(has_revoked))?;
    }
    Ok(())
}

async fn add_one(rules: &impl Rules, grant: &Grant) -> Result<(), Failure> {
    match rules.send(Verb::Add, slice::from_ref(grant)).await {
        // Of a single grant, this says that it is there.
        Err(failure) if failure.has_code(DUPLICATE) => Ok(()),
        outcome => outcome,
    }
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
    async fn what_was_opened_by_hand_is_closed_first_and_no_other_rule_until_the_add_is_through() {
        assert_eq!(swap(&[]).await, ("Revoke[4] Add[1, 2] Revoke[3]".into(), None));
        assert_eq!(swap(&[(2, Busy, "Throttling")]).await, ("Revoke[4] Add[1, 2]".into(), Some(Busy)));
        assert_eq!(swap(&[(2, Denied, "")]).await, ("Revoke[4] Add[1, 2]".into(), Some(Denied)));
    }

    #[tokio::test]
    async fn at_the_quota_a_rule_is_revoked_only_if_that_makes_room_for_all() {
        let outcome = swap(&[(2, Rejected, AT_QUOTA), (4, Rejected, AT_QUOTA)]).await;
        assert_eq!(outcome, ("Revoke[4] Add[1, 2] Add[1] Add[2] Revoke[3] Add[2]".into(), None));
        let outcome = swap(&[(2, Rejected, AT_QUOTA), (3, Rejected, AT_QUOTA)]).await;
        assert_eq!(outcome, ("Revoke[4] Add[1, 2] Add[1]".into(), Some(Rejected)));
    }

    #[tokio::test]
    async fn a_stale_read_of_one_rule_holds_up_no_other() {
        let outcome = swap(&[(2, Rejected, DUPLICATE), (3, Rejected, DUPLICATE)]).await;
        assert_eq!(outcome, ("Revoke[4] Add[1, 2] Add[1] Add[2] Revoke[3]".into(), None));
        let outcome = swap(&[(1, NotFound, NO_SUCH_RULE)]).await;
        assert_eq!(outcome, ("Revoke[4] Add[1, 2] Revoke[3]".into(), Some(Busy)));
    }
}
