//! When one object looks at AWS because of change events.

use std::time::Duration;

use tokio::time::Instant;

/// Events that come faster than this share a look.
const SPACING: Duration = Duration::from_millis(500);
/// An event can arrive before reads show its change, so a look that finds nothing is made once more.
const SECOND_LOOK_AFTER: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Debounce {
    last_event: String,
    looks_owed: u8,
    looked_at: Option<Instant>,
}

impl Debounce {
    /// When to look; `None` for a repeat of the last event.
    pub fn trigger(&mut self, event: &str) -> Option<Instant> {
        if !event.is_empty() && event == self.last_event {
            return None;
        }
        (self.last_event, self.looks_owed) = (event.to_owned(), 2);
        Some(self.looked_at.map_or_else(Instant::now, |at| at + SPACING))
    }

    pub fn is_triggered(&self) -> bool {
        self.looks_owed > 0
    }

    /// When to look once more, if at all.
    pub fn note_look(&mut self, found_drift: bool) -> Option<Instant> {
        if self.is_triggered() {
            self.looked_at = Some(Instant::now());
            self.looks_owed = if found_drift { 0 } else { self.looks_owed - 1 };
        }
        self.is_triggered().then(|| Instant::now() + SECOND_LOOK_AFTER)
    }
}
