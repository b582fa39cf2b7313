//! Moving an exclusive entry, such as a route table's subnet, from one object to another with no gap.
//!
//! The object that gives it up keeps it, and the one that wants it takes it over in one call.

use std::{
    collections::BTreeMap,
    ops::ControlFlow::{Break, Continue},
};

use crate::plan::{
    diff::{Cause, Change, fields::Fields},
    input::Peer,
    outcome::{step::Lookup, verdict::Reason},
    planner::{Flow, Planner, need},
};

impl<'a> Planner<'a> {
    /// Notes on each addition who has released the entry. Returns the removals that have to wait, with why.
    pub fn arrange_handovers(&self, changes: &mut [Change]) -> Flow<BTreeMap<String, String>> {
        let mut waiting = BTreeMap::new();
        let is_moved = |change: &&mut Change| {
            change.handling.exclusive && (change.cause == Cause::Edit || change.desired.is_some())
        };
        let moved = Vec::from_iter(changes.iter_mut().filter(is_moved));
        let Some(wait) = self.input.options.handover_wait.filter(|_| !moved.is_empty()) else {
            return Continue(waiting);
        };
        let leaving = moved.iter().any(|change| change.desired.is_none());
        let peers = self.peers(moved.iter().map(|change| &change.path), leaving)?;
        for change in moved {
            if change.desired.is_some() {
                let holder = peers.iter().find(|peer| peer.releases.contains(&change.path));
                change.released_by = holder.and_then(|peer| peer.id.clone());
            } else if let Some(why) = self.taker(peers, &change.path) {
                waiting.insert(change.path.clone(), why);
            } else if self.input.memory.generation_age(self.input.now.uptime) < wait {
                let why = format!("{} stays a moment, in case another object takes it over", change.path);
                waiting.insert(change.path.clone(), why);
            }
        }
        Continue(waiting)
    }

    /// Holds a delete back until other objects have taken over the entries that they want.
    pub fn await_takers(&mut self, actual: &Fields) -> Flow {
        let held = actual.values.iter().filter(|(_, field)| field.handling.exclusive).map(|(path, _)| path);
        let held = Vec::from_iter(held);
        if held.is_empty() || self.input.options.handover_wait.is_none() {
            return Continue(());
        }
        let peers = self.peers(held.iter().copied(), true)?;
        match held.into_iter().find_map(|path| self.taker(peers, path)) {
            Some(why) => Break(self.poll(Reason::Deleting, why)),
            None => Continue(()),
        }
    }

    fn peers<'p>(&self, paths: impl Iterator<Item = &'p String>, leaving: bool) -> Flow<&'a Vec<Peer>> {
        need(self.input.observations.peers.as_ref(), || Lookup::Peers {
            paths: paths.cloned().collect(),
            leaving,
        })
    }

    fn taker(&self, peers: &[Peer], path: &str) -> Option<String> {
        let taker = peers.iter().find(|peer| peer.wants.contains(path))?;
        Some(format!("{path} stays until {} has taken it over", taker.key.seen_from(&self.input.object.key)))
    }
}
