//! Backing off when another controller keeps answering each status write with one of its own.

use std::time::Duration;

use tokio::time::Instant;

const FIRST_DELAY: Duration = Duration::from_millis(250);
/// After this many rounds it is no coincidence.
const REPORTED_ROUND: u32 = 4;
/// Rounds that are this many refresh intervals apart have nothing to do with each other.
const FORGOTTEN_AFTER: u32 = 4;

#[derive(Default)]
pub struct Contention {
    /// How often in a row we have rewritten what another had written.
    rounds: u32,
    last_round: Option<Instant>,
    is_answering: bool,
}

impl Contention {
    /// How long to wait before looking at what the other has written.
    pub fn note_foreign_write(&mut self, refresh_interval: Duration) -> Duration {
        if self.last_round.is_some_and(|at| at.elapsed() > refresh_interval.saturating_mul(FORGOTTEN_AFTER)) {
            self.rounds = 0;
        }
        self.is_answering = true;
        match self.rounds.checked_sub(1) {
            None => Duration::ZERO,
            Some(doublings) => {
                FIRST_DELAY.saturating_mul(2u32.saturating_pow(doublings)).min(refresh_interval)
            }
        }
    }

    /// Returns true once in a contention, when it is time to report it.
    pub fn note_reconciled(&mut self, has_written: bool) -> bool {
        if !std::mem::take(&mut self.is_answering) {
            return false;
        }
        self.rounds = if has_written { self.rounds.saturating_add(1) } else { 0 };
        self.last_round = Some(Instant::now());
        self.rounds == REPORTED_ROUND
    }
}
