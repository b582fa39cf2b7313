//! The status of an Account.

use std::time::Duration;

use super::{
    input::options::Now,
    model::{
        failure::{Failure, FailureClass},
        text::some_of,
    },
    outcome::conditions::Conditions,
};
use crate::api::{
    ConditionType::{self, Reconciling, Stalled},
    Key, Object, Reason, Status,
};

pub struct AccountInput<'a> {
    pub object: &'a Object,
    pub users: &'a [Key],
    /// The AWS account that its credentials lead to. The outer error is a spec that cannot be parsed.
    pub sign_in: Result<Result<String, Failure>, String>,
    pub now: Now,
    pub window: Duration,
}

pub fn account_status(input: &AccountInput<'_>) -> Status {
    let mut status = input.object.status.clone();
    if let Ok(Ok(account)) = &input.sign_in {
        status.account_id = Some(account.clone());
    }
    let unready_since = status.condition(ConditionType::Ready).filter(|_| !status.is_ready());
    let has_lasted =
        unready_since.is_some_and(|it| !input.now.is_within(input.window, Some(it.last_transition_time)));
    let (unready, reason, message) = match &input.sign_in {
        _ if input.object.deleting => {
            let message = format!("still used by {}; delete those objects first", some_of(input.users));
            (Some(Reconciling), Reason::WaitingForDependants, message)
        }
        Ok(Ok(_)) => (None, Reason::Available, "the credentials work".to_owned()),
        Ok(Err(failure))
            if failure.is_transient() && !(has_lasted && failure.class == FailureClass::DeadKeys) =>
        {
            (Some(if has_lasted { Stalled } else { Reconciling }), Reason::Retrying, failure.to_string())
        }
        Ok(Err(failure)) => (Some(Stalled), Reason::AccessDenied, failure.to_string()),
        Err(why) => (Some(Stalled), Reason::InvalidSpec, why.clone()),
    };
    Conditions { status: &mut status, generation: input.object.generation, now: input.now.wall }
        .set_ready(unready, reason, &message);
    status
}
