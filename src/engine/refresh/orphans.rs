//! Resources with this cluster's tag that no object accounts for. They are reported, never touched.

use std::collections::{BTreeMap, BTreeSet};

use tokio::time::Instant;

use crate::{
    api::{
        EventReason,
        ownership::{self, Binding},
    },
    engine::{
        cache::{entry::Entry, index::Term},
        context::Engine,
        ports::{CallContext, Priority},
    },
    kinds::Scan,
    plan::{Event, ResourceMeta},
};

/// Names are read one by one, so a large account is worked through over several sweeps.
const NAMES_PER_SWEEP: usize = 10;
/// A name can change hands between two sweeps, so it is read again after this many consistency windows.
const WINDOWS_CLEARED: u32 = 12;

#[derive(Default)]
pub struct Orphans {
    /// Seen without an object in the last sweep. One sighting may be a deletion that reads lag behind.
    suspected: BTreeSet<String>,
    reported: BTreeSet<String>,
    /// For kinds without a tag filter: names that need no further look, and when they had their last.
    cleared: BTreeMap<String, Instant>,
    /// For kinds that are listed rarely: the last listing, and when it was made.
    listing: Option<(Vec<String>, Instant)>,
}

impl Orphans {
    pub fn has_suspects(&self) -> bool {
        !self.suspected.is_subset(&self.reported)
    }

    /// `tagged` is all that carries the cluster's tag, but for what is known to be an object's.
    pub async fn report(
        &mut self,
        engine: &Engine,
        at: CallContext<'_>,
        tagged: impl Iterator<Item = &ResourceMeta>,
    ) {
        self.examine(engine, at, tagged).await;
        engine.ports.metrics.note_orphans(at, self.suspected.intersection(&self.reported).count());
    }

    async fn examine(
        &mut self,
        engine: &Engine,
        at: CallContext<'_>,
        tagged: impl Iterator<Item = &ResourceMeta>,
    ) {
        let mut orphans = Vec::new();
        for found in tagged.filter(|found| found.is_alive() && found.binding() != Binding::Released) {
            let owner = found.tag(ownership::OWNER).unwrap_or_default();
            if !is_owner(engine, owner) && !is_held(engine, at.kind, &found.id) {
                orphans.extend(engine.watched_owner(at.kind, owner).map(|key| (found.id.clone(), key)));
            }
        }
        for (id, key) in &orphans {
            if self.suspected.contains(id) && self.reported.insert(id.clone()) {
                let note =
                    format!("{id} in {} carries this object's tags, but the object is gone", at.scope.region);
                tracing::warn!(object = %key, reason = EventReason::OrphanFound.name(), "{note}");
                engine
                    .ports
                    .cluster
                    .publish(key, None, &Event::warning(EventReason::OrphanFound, note))
                    .await;
            }
        }
        self.suspected = orphans.into_iter().map(|(id, _)| id).collect();
    }

    /// Lists only as often as names are read again, and works through that listing meanwhile.
    pub async fn search_slowly(&mut self, engine: &Engine, at: CallContext<'_>) -> Vec<ResourceMeta> {
        let lasts = engine.config.options.window.saturating_mul(WINDOWS_CLEARED);
        let (mut names, listed_at) = match self.listing.take().filter(|(_, at)| at.elapsed() < lasts) {
            Some(listing) => listing,
            None => match engine
                .ports
                .cloud
                .scan(
                    CallContext { priority: Priority::Routine, ..at },
                    &[(ownership::CLUSTER, &engine.config.options.cluster)],
                )
                .await
            {
                Ok(Scan::Names(names)) => (names, Instant::now()),
                Ok(_) => (Vec::new(), Instant::now()),
                Err(failure) => {
                    tracing::warn!(kind = %at.kind, %failure, "cannot search for orphans");
                    (Vec::new(), Instant::now())
                }
            },
        };
        // What an object holds now may be deleted by it later, and is then not worth a read.
        names.retain(|name| !is_held(engine, at.kind, name));
        let (tagged, gone) = self.search_names(engine, at, names.clone()).await;
        names.retain(|name| !gone.contains(name));
        self.listing = Some((names, listed_at));
        tagged
    }

    /// Reads the tags of each name that no object holds, new names first. Returns what carries the cluster's tag,
    /// and the names that were not there.
    pub async fn search_names(
        &mut self,
        engine: &Engine,
        at: CallContext<'_>,
        names: Vec<String>,
    ) -> (Vec<ResourceMeta>, Vec<String>) {
        let is_unheld = |name: &String| !is_held(engine, at.kind, name);
        let names: BTreeSet<String> = names.into_iter().filter(is_unheld).collect();
        self.cleared.retain(|name, _| names.contains(name));
        self.reported.retain(|name| names.contains(name));

        let (mut tagged, mut gone) = (Vec::new(), Vec::new());
        let lasts = engine.config.options.window.saturating_mul(WINDOWS_CLEARED);
        let by_age = names.into_iter().map(|name| (self.cleared.get(&name).copied(), name));
        let due: BTreeSet<_> = by_age.filter(|(at, _)| at.is_none_or(|at| at.elapsed() >= lasts)).collect();
        for (_, name) in due.into_iter().take(NAMES_PER_SWEEP) {
            // Other people's resources may well refuse us; that makes them no orphans of ours.
            match engine
                .ports
                .cloud
                .read(CallContext { priority: Priority::Routine, ..at }, std::slice::from_ref(&name))
                .await
            {
                Err(failure) if failure.is_transient() => continue,
                Err(_) => {}
                Ok(listed) if listed.is_empty() => {
                    gone.push(name);
                    continue;
                }
                Ok(listed) => tagged.extend(listed.into_iter().map(|listed| listed.meta)),
            }
            self.cleared.insert(name, Instant::now());
        }
        tagged.retain(|found| found.tag(ownership::CLUSTER) == Some(&engine.config.options.cluster));
        self.examine(engine, at, tagged.iter()).await;
        engine.ports.metrics.note_orphans(at, self.reported.len());
        self.cleared.retain(|name, _| !self.suspected.contains(name) || self.reported.contains(name));
        (tagged, gone)
    }
}

fn is_owner(engine: &Engine, owner: &str) -> bool {
    engine.store.lock().keys_with(&Term::Owns(owner)).next().is_some()
}

/// Another shard's object that has been evicted is taken at the index's word.
fn is_held(engine: &Engine, kind: &str, id: &str) -> bool {
    let store = engine.store.lock();
    let holds_it = |entry: &Entry| {
        let status = &entry.object().status;
        status.ids().chain(&status.attempted_names).any(|held| held == id)
    };
    store.keys_with(&Term::holds(kind, id)).any(|key| store.entry(key).is_none_or(holds_it))
}
