//! A bound resource that is no longer there.

use std::ops::ControlFlow::{Break, Continue};

use crate::{
    api::{IfMissing, Stage},
    plan::{
        drift::report::missing_resource,
        outcome::{
            step::{Event, Requeue, Step},
            verdict::Reason,
        },
        planner::{Flow, Planner},
    },
};

impl Planner<'_> {
    pub fn missing(&mut self, id: &str) -> Flow<Step> {
        self.await_unanswered_delete()?;
        let ended = self.input.observations.reads.get(id).and_then(|read| read.meta.as_ref());
        // One that never became usable has lost nothing, so `ifMissing` does not come into it.
        let failed = ended.and_then(|found| found.unusable.as_ref()).filter(|_| self.status.setting_up);
        if let Some(why) = failed.filter(|_| !self.is_read_only()) {
            self.unbind();
            return Break(
                self.stall(Reason::AwsRejected, format!("{id} failed after it was created: {why}")),
            );
        }

        self.status.hold = None;
        self.show_drift(vec![missing_resource(id)]);
        let default = if self.status.adopted { IfMissing::Stall } else { self.input.capabilities.if_missing };
        let holds_data = self.input.capabilities.holds_data;
        let loss = format!("{id} was deleted outside Stayput");
        let remedy = match self.common()?.if_missing.unwrap_or(default) {
            _ if !self.corrects_drift() => Some("only management: Enforce makes a new one"),
            _ if self.is_read_only() => Some("the controller runs with --read-only"),
            IfMissing::Stall if holds_data => {
                Some("set ifMissing: Recreate to get a new one, without its data")
            }
            IfMissing::Stall => Some("set ifMissing: Recreate to get a new one"),
            IfMissing::Recreate => None,
        };
        if let Some(remedy) = remedy {
            return Break(self.stall(Reason::ResourceMissing, format!("{loss}; {remedy}")));
        }
        if self.input.capabilities.id_reusable && self.input.memory.update_may_yet_land() {
            let message = format!("{id} is gone; waiting until an unanswered update cannot hit a new one");
            return Break(self.poll(Reason::Recreating, message));
        }
        let message = if holds_data {
            format!("{loss}, and its data is gone; creating another, empty one")
        } else {
            format!("{loss}; creating another")
        };
        self.events.push(Event::warning("ResourceMissing", message.clone()));
        self.progress(Reason::Recreating, message);
        // One that fails as it starts would otherwise be launched again and again without pause.
        let requeue = if self.within_window() { Requeue::Stalled } else { Requeue::Poll };
        self.unbind();
        Continue(Step::Wait(requeue))
    }

    /// The token stays, so that no copy of the old resource is ever bound by its tags.
    fn unbind(&mut self) {
        let status = &mut self.status;
        status.former_name = status.id.clone().filter(|_| self.input.capabilities.shares_names);
        (status.id, status.arn, status.bound_at, status.fingerprint) = (None, None, None, None);
        (status.adopted, status.unclaimed) = (false, false);
        status.pending_operation = None;
        status.applied.clear();
        status.outputs.clear();
        status.uses.clear();
        if status.stage() == Some(Stage::Superseded) {
            status.set_stage(Stage::InUse);
        }
        self.forget_settings();
    }

    /// Drops what status holds about the settings of a resource that is no longer the bound one.
    pub fn forget_settings(&mut self) {
        self.status.setting_up = false;
        self.status.assumed_generation = None;
        self.status.hold = None;
        self.status.resume.clear();
        self.status.rollbacks.clear();
        self.status.inherited = None;
    }
}
