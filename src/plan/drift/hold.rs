//! The emergency brake: a tag in AWS that suspends the correction of one resource.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use crate::{
    api::{Hold, Management, Reason, Status, ownership},
    plan::{input::Input, model::resource::ResourceMeta, outcome::draft::Draft},
};

/// Stores the hold that the resource's tag asks for. Its cap runs from when that value was first seen.
pub fn note(input: &Input<'_>, draft: &mut Draft, found: &ResourceMeta) {
    let max_hold = input.options.max_hold;
    let Some(value) = found.tag(ownership::HOLD).filter(|_| !max_hold.is_zero()) else {
        draft.status.hold = None;
        return;
    };
    let known = draft.status.hold.as_ref().filter(|hold| hold.value == value).map(|hold| hold.since);
    let since = known.unwrap_or(input.now.wall);
    let cap = since.checked_add(max_hold).unwrap_or(Timestamp::MAX);
    // Whoever mistypes the time during an outage still means "stop".
    let expiry = parse_expiry(value);
    let until = expiry.map_or(cap, |expiry| expiry.min(cap));
    draft.status.hold = Some(Hold { value: value.to_owned(), since, until });
    if known.is_none() {
        let remark = match expiry {
            None => format!("; {value:?} is not a time such as 2030-01-31T18:00:00Z"),
            Some(_) if until <= since => ", which has passed".to_owned(),
            Some(_) => String::new(),
        };
        let note = format!("the tag {} suspends correction until {until:.0}{remark}", ownership::HOLD);
        draft.warn(Reason::Held, note);
    }
}

pub fn until(input: &Input<'_>, status: &Status) -> Option<Timestamp> {
    status.hold.as_ref().map(|hold| hold.until).filter(|&until| input.now.wall < until)
}

/// Whether drift is to be undone now.
pub fn corrects_drift(input: &Input<'_>, status: &Status) -> bool {
    let is_asked = input.object.open_refresh().is_some_and(|request| request.fix);
    (input.management() == Management::Enforce || is_asked) && until(input, status).is_none()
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
