//! The emergency brake: a tag in AWS that suspends the correction of one resource.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use crate::{
    api::{Hold, ownership},
    plan::{model::resource::ResourceMeta, outcome::step::Event, planner::Planner},
};

impl Planner<'_> {
    /// The cap runs from when a value was first seen, which status keeps across restarts.
    pub fn note_hold(&mut self, found: &ResourceMeta) {
        let max_hold = self.input.options.max_hold;
        let Some(value) = found.tag(ownership::HOLD).filter(|_| !max_hold.is_zero()) else {
            self.status.hold = None;
            return;
        };
        let since = self.status.hold.as_ref().filter(|hold| hold.value == value).map(|hold| hold.since);
        let is_new = since.is_none();
        let since = since.unwrap_or(self.input.now.wall);
        let cap = since.checked_add(max_hold).unwrap_or(Timestamp::MAX);
        // Whoever mistypes the time during an outage still means "stop".
        let expiry = parse_expiry(value);
        let until = expiry.map_or(cap, |expiry| expiry.min(cap));
        self.status.hold = Some(Hold { value: value.to_owned(), since, until });
        if is_new {
            let remark = match expiry {
                None => format!("; {value:?} is not a time such as 2030-01-31T18:00:00Z"),
                Some(_) if until <= since => ", which has passed".to_owned(),
                Some(_) => String::new(),
            };
            let note = format!("the tag {} suspends correction until {until:.0}{remark}", ownership::HOLD);
            self.events.push(Event::warning("Held", note));
        }
    }

    pub fn held_until(&self) -> Option<Timestamp> {
        self.status.hold.as_ref().map(|hold| hold.until).filter(|&until| self.input.now.wall < until)
    }
}

/// A time without an offset is in UTC, and a date alone is its first moment.
fn parse_expiry(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    let in_utc = || Some(text.parse::<DateTime>().ok()?.to_zoned(TimeZone::UTC).ok()?.timestamp());
    text.parse().ok().or_else(in_utc)
}

#[cfg(test)]
mod tests {
    use super::parse_expiry;

    #[test]
    fn times_are_read_as_people_type_them() {
        for text in ["2030-01-31T00:00:00Z", "2030-01-31T02:00+02:00", " 2030-01-31 00:00 ", "2030-01-31"] {
            assert_eq!(parse_expiry(text).unwrap().to_string(), "2030-01-31T00:00:00Z", "{text}");
        }
        assert_eq!(parse_expiry("tomorrow"), None);
    }
}
