//! In which intervals a kind is swept.

/// A kind without objects can only have orphans, so such kinds take turns: one in each interval.
pub struct Schedule {
    kinds: usize,
    until_turn: usize,
    /// The intervals for which the kind still counts as in use, as a create may yet land.
    lingering: usize,
}

impl Schedule {
    pub fn new(position: usize, kinds: usize) -> Self {
        Self { kinds, until_turn: position, lingering: 0 }
    }

    pub fn is_due(&mut self, has_objects: bool) -> bool {
        let is_turn = self.until_turn == 0;
        self.until_turn = if is_turn { self.kinds } else { self.until_turn }.saturating_sub(1);
        self.lingering = if has_objects { self.kinds } else { self.lingering.saturating_sub(1) };
        is_turn || self.lingering > 0
    }
}
