//! Making room at a quota, which is done only when the room is sure to be enough.

use crate::plan::Failure;

/// The removal that makes room for the first addition, if each of the others has one of its own too.
pub fn room<T>(additions: &[T], removals: &[T], makes_room_for: impl Fn(&T, &T) -> bool) -> Option<usize> {
    let mut taken = Vec::new();
    for new in additions {
        let is_free = |index: &usize| !taken.contains(index) && makes_room_for(&removals[*index], new);
        taken.push((0..removals.len()).find(is_free)?);
    }
    taken.first().copied()
}

/// Adds to AWS's refusal why no room was made.
pub fn no_room(refusal: &Failure) -> Failure {
    let message = format!(
        "{}; the old entries stay, as removing them might not make enough room. A prefix list counts as many entries",
        refusal.message.trim_end_matches('.')
    );
    Failure { message, ..refusal.clone() }
}

/// Of the removal of what was added by hand and the additions after it, the failure to report. A failed
/// removal may be why there was no room, but a rollback starts only from the failure that took something away.
pub fn first_cause(removed: Result<(), Failure>, added: Result<(), Failure>) -> Result<(), Failure> {
    if added.as_ref().is_err_and(|failure| failure.disrupted) { added } else { removed.and(added) }
}
