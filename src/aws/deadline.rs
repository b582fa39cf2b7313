//! The time by which a write has to be over.

use tokio::time::{Instant, sleep_until};

use crate::plan::{Failure, FailureClass};

/// Cuts the call off at the deadline, and does not begin it after that.
pub async fn before<T>(
    deadline: Instant,
    call: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    if Instant::now() >= deadline {
        return Err(Failure::new(FailureClass::Busy, "the deadline passed before the call could be sent"));
    }
    tokio::select! {
        // The deadline is looked at first, so that a process that was frozen sends nothing more.
        biased;
        () = sleep_until(deadline) => Err(Failure::new(FailureClass::Unknown, "AWS did not answer in time")),
        result = call => result,
    }
}
