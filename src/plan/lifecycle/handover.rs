//! Moving an exclusive entry, such as a route table's subnet, from one object to another with no gap.
//!
//! The object that gives it up keeps it, and the one that wants it takes it over in one call.

use std::ops::ControlFlow::{Break, Continue};

use super::withhold::Withheld;
use crate::{
    api::Reason,
    plan::{
        context::need,
        diff::{Cause, Change, fields::Fields},
        input::{Input, observations::Peer},
        outcome::{
            decision::{Decision, Flow},
            step::Lookup,
        },
    },
};

/// Notes on each addition who has released the entry. Returns the removals that have to wait.
pub fn arrange(input: &Input<'_>, changes: &mut [Change]) -> Flow<Withheld> {
    let mut waiting = Withheld::new();
    let is_moved =
        |it: &&mut Change| it.handling.exclusive && (it.cause == Cause::Edit || it.desired.is_some());
    let moved = Vec::from_iter(changes.iter_mut().filter(is_moved));
    let Some(wait) = input.options.settle_time else { return Continue(waiting) };
    if moved.is_empty() {
        return Continue(waiting);
    }
    let leaving = moved.iter().any(|change| change.desired.is_none());
    let peers = peers(input, moved.iter().map(|change| &change.path), leaving)?;
    for change in moved {
        if change.desired.is_some() {
            let holder = peers.iter().find(|peer| peer.releases.contains(&change.path));
            change.released_by = holder.and_then(|peer| peer.id.clone());
        } else if let Some(why) = taker(input, peers, &change.path) {
            waiting.insert(change.path.clone(), why);
        } else if input.memory.generation_age(input.now.uptime) < wait {
            let why = format!("{} stays a moment, in case another object takes it over", change.path);
            waiting.insert(change.path.clone(), why);
        }
    }
    Continue(waiting)
}

/// Holds a delete back until other objects have taken over the entries that they want.
pub fn await_takers(input: &Input<'_>, actual: &Fields) -> Flow {
    let held = actual.values.iter().filter(|(_, field)| field.handling.exclusive).map(|(path, _)| path);
    let held = Vec::from_iter(held);
    if held.is_empty() || input.options.settle_time.is_none() {
        return Continue(());
    }
    let peers = peers(input, held.iter().copied(), true)?;
    match held.into_iter().find_map(|path| taker(input, peers, path)) {
        Some(why) => Break(Decision::poll(Reason::Deleting, why)),
        None => Continue(()),
    }
}

fn peers<'a, 'p>(
    input: &Input<'a>,
    paths: impl Iterator<Item = &'p String>,
    leaving: bool,
) -> Flow<&'a Vec<Peer>> {
    need(input.observations.peers.as_ref(), || Lookup::Peers { paths: paths.cloned().collect(), leaving })
}

fn taker(input: &Input<'_>, peers: &[Peer], path: &str) -> Option<String> {
    let taker = peers.iter().find(|peer| peer.wants.contains(path))?;
    Some(format!("{path} stays until {} has taken it over", taker.key.seen_from(&input.object.key)))
}
