//! For how long an object's calls have been failing.

use std::time::Duration;

use crate::plan::model::failure::{Failure, FailureClass};

#[derive(Clone, Copy, Debug, Default)]
pub struct Failing {
    reads_since: Option<Duration>,
    writes_since: Option<Duration>,
}

impl Failing {
    pub fn note_reads(&mut self, failed: bool, uptime: Duration) {
        self.reads_since = failed.then(|| self.reads_since.unwrap_or(uptime));
    }

    pub fn note_write(&mut self, failure: Option<&Failure>, uptime: Duration) {
        let failed = failure.is_some_and(|failure| failure.class != FailureClass::InProgress);
        self.writes_since = failed.then(|| self.writes_since.unwrap_or(uptime));
    }

    /// There is nothing left to write.
    pub fn forget_writes(&mut self) {
        self.writes_since = None;
    }

    pub fn lasted(&self, uptime: Duration, of_reads: bool) -> Duration {
        let since = if of_reads { self.reads_since } else { self.writes_since };
        since.map_or(Duration::ZERO, |since| uptime.saturating_sub(since))
    }
}
