//! What a pass builds up on its way to a decision.

use super::{conditions::Conditions, step::Event};
use crate::{
    api::{EventReason, Status},
    plan::input::Input,
};

pub struct Draft {
    /// The status to store.
    pub status: Status,
    pub events: Vec<Event>,
    /// Whether this pass has set `Drifted` from a read.
    pub compared: bool,
}

impl Draft {
    pub fn new(status: Status) -> Self {
        Self { status, events: Vec::new(), compared: false }
    }

    pub fn inform(&mut self, reason: impl Into<EventReason>, note: String) {
        self.events.push(Event::normal(reason, note));
    }

    pub fn warn(&mut self, reason: impl Into<EventReason>, note: String) {
        self.events.push(Event::warning(reason, note));
    }

    pub fn conditions(&mut self, input: &Input<'_>) -> Conditions<'_> {
        Conditions { status: &mut self.status, generation: input.object.generation, now: input.now.wall }
    }
}
