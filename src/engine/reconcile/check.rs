//! The routine check of what a sweep saw. It writes nothing: any work takes a reconcile, which reads again first.

use std::time::Duration;

use super::{Pass, Reconciler};
use crate::{
    engine::{cache::snapshot::Snapshot, ports::Priority},
    kinds::PackedObserved,
    plan::{Now, Plan, Requeue, Step},
};

/// Past every window, hold and wait that the planner knows.
const MUCH_LATER: Duration = Duration::from_hours(24 * 365);

/// What a sweep's view of an object calls for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checked {
    /// In order, and sure to stay so for as long as the snapshot, the object and its neighbours do not change.
    Settled,
    InOrder,
    /// Only what is being waited for or retried already.
    NothingNew,
    /// A read failed. `is_shown` says whether status says so already.
    Unread {
        is_shown: bool,
    },
    NeedsWork,
}

impl Reconciler<'_> {
    pub async fn check(&mut self, snapshot: Snapshot) -> Checked {
        // Its worker is asking about the write already.
        if self.object.status.pending_operation.as_ref().is_some_and(|it| self.memory.is_running(it)) {
            return Checked::NothingNew;
        }
        self.priority = Priority::Routine;
        let mut pass = match self.begin_pass().await {
            Ok(Some(pass)) => pass,
            Ok(None) => return Checked::InOrder,
            Err(_) => return Checked::NeedsWork,
        };
        // The object may have been bound to another resource since the sweep began.
        let bound = snapshot.bound.filter(|it| Some(it.id()) == self.object.status.id.as_deref());
        if let Some(Ok(listed)) = bound.map(PackedObserved::unpack) {
            self.memory.note_presence(&listed.meta.id, true, &self.object.status, pass.now.uptime);
            pass.saw(listed);
        }
        pass.observations.owned = snapshot.others;
        let Plan { status, step, .. } = self.observe_and_plan(&mut pass).await;
        let is_shown = status == self.object.status;
        let is_retry =
            status.pending_operation.as_ref().is_some_and(|it| self.memory.has_just_failed(&it.request_hash));
        match step {
            _ if pass.observations.read_failed => Checked::Unread { is_shown },
            Step::Wait(Requeue::Idle) if is_shown && self.is_settled(&mut pass) => Checked::Settled,
            Step::Wait(Requeue::Idle) if is_shown => Checked::InOrder,
            Step::Wait(_) if is_shown => Checked::NothingNew,
            Step::Send(..) if is_retry && status.drift == self.object.status.drift => Checked::NothingNew,
            _ => Checked::NeedsWork,
        }
    }

    /// Whether a pass that has found all in order went by the snapshot and the cache alone, and not by the time.
    fn is_settled(&self, pass: &mut Pass) -> bool {
        let went_by_snapshot = self.model.capabilities().listed_whole
            && !pass.has_looked_further
            && pass.resolved.secrets.is_empty()
            && pass.resolved.missing_secrets.is_empty();
        if !went_by_snapshot || !self.object.is_ready() || !self.object.status.drift.is_empty() {
            return false;
        }
        let Ok(wall) = pass.now.wall.checked_add(MUCH_LATER) else { return false };
        pass.now = Now { wall, uptime: pass.now.uptime + MUCH_LATER };
        let Plan { status, step, .. } = self.plan(pass, "");
        step == Step::Wait(Requeue::Idle) && status == self.object.status
    }
}
