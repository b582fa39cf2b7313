//! A sweep's result, as it waits in an object's mailbox.

use std::{
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

use crate::{api::Status, kinds::PackedObserved, plan::ResourceMeta};

/// Its keys are random, so that nobody can find a change that keeps the digest.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// What a sweep saw of one object's resources. The default says only that it is time to look.
#[derive(Default, Hash)]
pub struct Snapshot {
    pub bound: Option<PackedObserved>,
    /// The other resources with its owner tag.
    pub others: Option<Vec<ResourceMeta>>,
    /// Whether the object was still setting its resource up when the sweep began.
    pub saw_setup: bool,
}

impl Snapshot {
    pub fn digest(&self) -> u64 {
        HASHER.hash_one(self)
    }

    pub fn shows_others(&self, status: &Status) -> bool {
        let is_other = |found: &ResourceMeta| found.is_alive() && status.ids().all(|id| *id != found.id);
        !status.duplicates.is_empty() || self.others.iter().flatten().any(is_other)
    }

    /// A half-made resource in the listing would pass for drift, and cost a read to disprove.
    pub fn is_outdated(&self, status: &Status) -> bool {
        self.saw_setup && !status.setting_up && !self.shows_others(status)
    }
}
