//! A delete that has to take a resource apart first, and puts it back together if it does not go ahead.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::json;

use crate::plan::{
    diff::fields::{hash, top_level},
    model::resource::Scope,
    planner::{Flow, Planner},
    rollback::differences,
};

/// In `status.rollbacks`, what the key of a delete starts with.
pub const DELETE: &str = "delete ";

impl Planner<'_> {
    /// Stores what a delete is about to take away. After a refusal it puts that back, and stalls.
    pub fn prepare_to_dismantle(&mut self, scope: &Scope, id: &str) -> Flow {
        let dismantles = self.input.capabilities.dismantles;
        if dismantles.is_empty() {
            return Continue(());
        }
        let (group, actual) = (delete_group(id), &self.all_attributes_of(scope, id)?.fields);
        let request_hash = hash(&json!(self.input.object.generation));
        self.review_record(&group, request_hash.clone(), actual);
        if self.status.rollbacks.get(&group).is_some_and(|record| record.refusal.is_some()) {
            self.reassemble(scope, id)?;
            return self.report_refusal(&group);
        }
        self.await_takers(actual)?;
        let parts =
            Vec::from_iter(actual.values.iter().filter(|(path, _)| dismantles.contains(&top_level(path))));
        if let Some(record) = self.open_record(&group, request_hash, !parts.is_empty()) {
            let has_lost_parts = differences(record, actual).next().is_some();
            record.disrupted |= has_lost_parts;
            for (path, field) in parts {
                record.before.entry(path.clone()).or_insert_with(|| field.value.to_string());
            }
        }
        Continue(())
    }

    /// Puts back what a delete that is not going ahead has taken away.
    pub fn reassemble(&mut self, scope: &Scope, id: &str) -> Flow {
        let group = delete_group(id);
        if self.status.rollbacks.get(&group).is_none_or(|record| record.before.is_empty())
            || self.bound_resource(scope, id)?.is_none()
        {
            return Continue(());
        }
        let changes = self.undo(&group, id, &self.all_attributes_of(scope, id)?.fields);
        if changes.is_empty() {
            return Continue(());
        }
        self.await_unanswered_delete()?;
        Break(self.send_update(scope, id, changes))
    }
}

pub fn delete_group(id: &str) -> String {
    format!("{DELETE}{id}")
}
