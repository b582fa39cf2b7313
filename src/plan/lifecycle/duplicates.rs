//! Resources with our owner tag that the object is not bound to.

use std::ops::ControlFlow::{Break, Continue};

use crate::{
    api::{DeletionPolicy, Operation, ownership::Binding},
    plan::{
        model::resource::{ResourceMeta, Scope},
        outcome::{
            step::{Event, Step},
            verdict::some_of,
        },
        planner::{Flow, Planner},
    },
};

const MAX_DUPLICATES: usize = 20;

impl Planner<'_> {
    /// Deletes what turned up late with an abandoned token, and reports the rest.
    pub fn remove_duplicates(&mut self, scope: &Scope) -> Flow {
        // With no reason to expect one, finding strays is left to the refresh.
        let expected = self.input.others_expected
            || !self.status.abandoned_tokens.is_empty()
            || self.open_refresh().is_some();
        if self.input.observations.owned.is_none() && !expected {
            return Continue(());
        }
        let mut others = self.live_with_our_tag(self.owned(scope)?);
        others.sort_by_key(|found| &found.id);

        let may_delete = self.deletion_policy()? == DeletionPolicy::Delete && !self.is_read_only();
        let (late, duplicates): (Vec<&ResourceMeta>, Vec<&ResourceMeta>) =
            others.into_iter().partition(|found| may_delete && self.was_abandoned(found));
        self.report_duplicates(&duplicates);
        match late.first() {
            Some(found) if self.status.pending_operation.is_none() => {
                let note = format!("deleting {}, which a create made after it was given up on", found.id);
                self.events.push(Event::warning("LateCreate", note));
                Break(self.send_delete(scope, found))
            }
            _ => Continue(()),
        }
    }

    /// Anything with a binding tag has been referred to by someone, and is not ours to delete.
    fn was_abandoned(&self, found: &ResourceMeta) -> bool {
        found.binding() == Binding::Unbound
            && self.status.abandoned_tokens.iter().any(|token| Some(token.as_str()) == found.token())
    }

    fn report_duplicates(&mut self, duplicates: &[&ResourceMeta]) {
        let ids: Vec<String> = duplicates.iter().take(MAX_DUPLICATES).map(|found| found.id.clone()).collect();
        let new: Vec<&String> = ids.iter().filter(|id| !self.status.duplicates.contains(id)).collect();
        if !new.is_empty() {
            let note = format!("{} also carries this object's owner tag, and is left alone", some_of(new));
            self.events.push(Event::warning("DuplicateFound", note));
        }
        self.status.duplicates = ids;
    }

    pub fn settle_stray_delete(&mut self) -> Flow {
        if self
            .status
            .pending(Operation::Delete)
            .is_none_or(|pending| self.status.ids().any(|id| pending.id.as_ref() == Some(id)))
        {
            return Continue(());
        }
        self.await_unanswered_delete()?;
        self.status.pending_operation = None;
        Break(Step::Save)
    }
}
