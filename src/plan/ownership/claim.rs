//! Whether the bound resource is still there, and still ours.

use std::ops::ControlFlow::{Break, Continue};

use serde_json::json;

use crate::{
    api::{
        Operation, Tags,
        ownership::{self, Binding},
    },
    plan::{
        diff::fields::hash,
        input::memory::Answer,
        model::resource::{Life, ResourceMeta, Scope},
        outcome::{
            step::{Lookup, Requeue, Step},
            verdict::Reason,
        },
        planner::{Flow, Planner},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Ours,
    /// The same resource, but another object has bound it since.
    Elsewhere,
    /// Another resource under the same name.
    Stranger,
}

impl<'a> Planner<'a> {
    /// The bound resource, or `None` once it is certainly gone.
    pub fn bound_resource(&mut self, scope: &Scope, id: &str) -> Flow<Option<&'a ResourceMeta>> {
        let observations = self.input.observations.reads.get(id);
        let misses = observations.map_or(0, |observations| observations.misses);
        let read = || Break(Step::Read(Lookup::Resource(scope.clone(), id.to_owned())));
        match observations.and_then(|observations| observations.meta.as_ref()) {
            Some(found) if found.life == Life::Ending => {
                Break(self.poll(Reason::Deleting, format!("AWS is deleting {id}")))
            }
            Some(found) => Continue(Some(found).filter(|found| found.is_alive())),
            None if misses == 0 => read(),
            None if self.within_window() && !self.delete_was_accepted(id) => {
                if !self.is_still_ready() {
                    self.progress(Reason::NotVisibleYet, format!("AWS does not show {id} yet"));
                }
                Break(Step::Wait(Requeue::Poll))
            }
            None if misses == 1 => read(),
            None => Continue(None),
        }
    }

    pub fn claim(&self, found: &ResourceMeta) -> Claim {
        if self.input.capabilities.id_reusable && !self.is_same_birth(found) {
            return Claim::Stranger;
        }
        match found.binding() {
            Binding::Unbound | Binding::Copied => Claim::Ours,
            Binding::To { uid } if uid == self.input.object.uid => Claim::Ours,
            // An import may overwrite the binding that it found, and no other.
            _ if !self.input.object.deleting && self.is_importing_over(found) => Claim::Ours,
            Binding::To { .. } | Binding::Released => Claim::Elsewhere,
        }
    }

    fn is_same_birth(&self, found: &ResourceMeta) -> bool {
        let token = self.status.client_token.as_deref();
        if token.is_some_and(|token| token != ownership::ADOPTED) && found.token() == token {
            return true;
        }
        // An adopted resource has no token of its own; the binding is as much ours alone.
        if token == Some(ownership::ADOPTED) && found.token() == token && self.is_bound_to_us(found) {
            return true;
        }
        match &self.status.fingerprint {
            Some(fingerprint) if found.fingerprint.as_ref() == Some(fingerprint) => true,
            // A later holder of the name would have been made after the date that was last seen.
            Some(date) => found
                .created_at
                .zip(date.parse().ok())
                .is_some_and(|(made, observations)| made <= observations),
            // The name was free, this process has just created it, and the tags do not show yet.
            None => {
                let answer = token.and_then(|token| self.input.memory.answer_to(token));
                matches!(answer, Some(Answer::Created(_))) && found.tags.is_empty() && !found.foreign
            }
        }
    }

    pub fn is_bound_to_us(&self, found: &ResourceMeta) -> bool {
        found.binding() == Binding::To { uid: &self.input.object.uid }
    }

    fn is_importing_over(&self, found: &ResourceMeta) -> bool {
        let import = self.status.pending(Operation::Import);
        import.is_some_and(|import| import.request_hash == hash(&import_request(found)))
    }

    pub fn has_our_owner_tag(&self, found: &ResourceMeta) -> bool {
        found.tag(ownership::CLUSTER) == Some(&self.input.options.cluster)
            && found.tag(ownership::OWNER) == Some(&ownership::owner(&self.input.object.key))
    }

    /// Live resources under our owner tag that status does not hold, copies included.
    pub fn live_with_our_tag(&self, owned: &'a [ResourceMeta]) -> Vec<&'a ResourceMeta> {
        let is_live = |found: &ResourceMeta| found.is_alive() && !self.input.memory.has_deleted(found);
        let is_other = |found: &ResourceMeta| self.status.ids().all(|id| *id != found.id);
        owned
            .iter()
            .filter(|found| is_live(found) && is_other(found) && self.has_our_owner_tag(found))
            .collect()
    }

    /// The ownership tags that go in a create call.
    pub fn birth_tags(&self, token: &str) -> Tags {
        Tags::from([
            (ownership::CLUSTER.to_owned(), self.input.options.cluster.clone()),
            (ownership::OWNER.to_owned(), ownership::owner(&self.input.object.key)),
            (ownership::TOKEN.to_owned(), token.to_owned()),
        ])
    }

    pub fn ownership_tags(&self, id: &str) -> Tags {
        let mut tags = self.birth_tags(self.status.client_token.as_deref().unwrap_or(ownership::ADOPTED));
        tags.insert(ownership::BINDING.to_owned(), ownership::binding(&self.input.object.uid, id));
        tags
    }
}

pub fn import_request(found: &ResourceMeta) -> serde_json::Value {
    json!([found.id, found.tag(ownership::BINDING)])
}
