//! The controller's flags and clocks, as the planner sees them.

use std::time::Duration;

use jiff::Timestamp;

use crate::api::DeletionPolicy;

#[derive(Clone, Debug)]
pub struct Options {
    pub cluster: String,
    pub default_region: String,
    pub default_deletion_policy: DeletionPolicy,
    /// How long a write may take to show in reads.
    pub window: Duration,
    pub max_hold: Duration,
    pub read_only: bool,
    pub require_account: bool,
    /// How long to wait for what should show at once, if at all: the next object of the same apply, or a
    /// read that lags only as usual. `None` waits for nothing of the sort.
    pub settle_time: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub wall: Timestamp,
    /// This process's monotonic clock.
    pub uptime: Duration,
}

impl Now {
    pub fn is_within(self, window: Duration, of: Option<Timestamp>) -> bool {
        of.is_some_and(|then| self.wall.duration_since(then).as_secs_f64() < window.as_secs_f64())
    }
}
