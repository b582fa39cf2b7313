//! Noticing that another tool keeps changing a path back.

use std::{collections::BTreeMap, time::Duration};

/// A path corrected this often within this time is left alone for as long again.
pub const CONTEST_CORRECTIONS: usize = 5;
pub const CONTEST_PERIOD: Duration = Duration::from_mins(10);

/// When each path's drift was lately corrected.
#[derive(Clone, Debug, Default)]
pub struct Corrections(BTreeMap<String, Vec<Duration>>);

impl Corrections {
    pub fn note(&mut self, path: &str, uptime: Duration) {
        self.0.entry(path.to_owned()).or_default().push(uptime);
    }

    pub fn expire(&mut self, uptime: Duration) {
        let is_recent = |at: &Duration| uptime.saturating_sub(*at) < CONTEST_PERIOD;
        self.0.retain(|_, times| {
            if times.len() < CONTEST_CORRECTIONS {
                times.retain(is_recent);
            }
            times.last().is_some_and(is_recent)
        });
        if self.0.is_empty() {
            self.0 = BTreeMap::new();
        }
    }

    pub fn is_contested(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|times| times.len() >= CONTEST_CORRECTIONS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a path that was corrected in these minutes is contested in that one.
    fn is_contested(corrected: &[u64], minute: u64) -> bool {
        let mut corrections = Corrections::default();
        for &at in corrected {
            corrections.expire(Duration::from_mins(at));
            corrections.note("size", Duration::from_mins(at));
        }
        corrections.expire(Duration::from_mins(minute));
        corrections.is_contested("size")
    }

    #[test]
    fn five_corrections_within_ten_minutes_contest_a_path_for_ten_more() {
        assert!(!is_contested(&[0, 1, 2, 3], 4));
        assert!(!is_contested(&[0, 3, 6, 9, 12], 12));
        assert!(is_contested(&[0, 2, 4, 6, 8], 17));
        assert!(!is_contested(&[0, 2, 4, 6, 8], 18));
    }
}
