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
        model::resource::{Found, Identity, Life, Scope},
        outcome::{
            step::{Lookup, Step, Wake},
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
    pub fn bound_resource(&mut self, scope: &Scope, id: &str) -> Flow<Option<&'a Found>> {
        let seen = self.facts.seen.reads.get(id);
        let misses = seen.map_or(0, |seen| seen.misses);
        let read = || Break(Step::Look(Lookup::Resource(scope.clone(), id.to_owned())));
        match seen.and_then(|seen| seen.found.as_ref()) {
            Some(found) if found.life == Life::Ending => {
                Break(self.poll(Reason::Deleting, format!("AWS is deleting {id}")))
            }
            Some(found) => Continue(Some(found).filter(|found| found.is_alive())),
            None if misses == 0 => read(),
            None if self.is_young() && !self.delete_was_accepted(id) => {
                if !self.is_still_ready() {
                    self.progress(Reason::NotVisibleYet, format!("AWS does not show {id} yet"));
                }
                Break(Step::Wait(Wake::Poll))
            }
            None if misses == 1 => read(),
            None => Continue(None),
        }
    }

    pub fn claim(&self, found: &Found) -> Claim {
        if self.facts.kind.identity == Identity::Name && !self.is_same_birth(found) {
            return Claim::Stranger;
        }
        match found.binding() {
            Binding::Unbound | Binding::Copied => Claim::Ours,
            Binding::To { uid } if uid == self.facts.object.uid => Claim::Ours,
            // An import may overwrite the binding that it found, and no other.
            _ if !self.facts.object.deleting && self.is_importing_over(found) => Claim::Ours,
            Binding::To { .. } | Binding::Released => Claim::Elsewhere,
        }
    }

    fn is_same_birth(&self, found: &Found) -> bool {
        let token = self.status.client_token.as_deref();
        if token.is_some_and(|token| token != ownership::ADOPTED) && found.token() == token {
            return true;
        }
        // An adopted resource has no token of its own; the binding is as much ours alone.
        if token == Some(ownership::ADOPTED) && found.token() == token && self.is_bound_to_us(found) {
            return true;
        }
        match &self.status.birthmark {
            Some(birthmark) if found.birthmark.as_ref() == Some(birthmark) => true,
            // A later holder of the name would have been made after the date that was last seen.
            Some(date) => found.created_at.zip(date.parse().ok()).is_some_and(|(made, seen)| made <= seen),
            // The name was free, this process has just created it, and the tags do not show yet.
            None => {
                let answer = token.and_then(|token| self.facts.memory.answer_to(token));
                matches!(answer, Some(Answer::Created(_))) && found.tags.is_empty() && !found.foreign
            }
        }
    }

    pub fn is_bound_to_us(&self, found: &Found) -> bool {
        found.binding() == Binding::To { uid: &self.facts.object.uid }
    }

    fn is_importing_over(&self, found: &Found) -> bool {
        let import = self.status.pending(Operation::Import);
        import.is_some_and(|import| import.request_hash == hash(&import_request(found)))
    }

    pub fn has_our_owner_tag(&self, found: &Found) -> bool {
        found.tag(ownership::CLUSTER) == Some(&self.facts.settings.cluster)
            && found.tag(ownership::OWNER) == Some(&ownership::owner(&self.facts.object.key))
    }

    /// Live resources under our owner tag that status does not hold, copies included.
    pub fn live_with_our_tag(&self, owned: &'a [Found]) -> Vec<&'a Found> {
        let is_live = |found: &Found| found.is_alive() && !self.facts.memory.has_deleted(found);
        let is_other = |found: &Found| self.status.ids().all(|id| *id != found.id);
        owned
            .iter()
            .filter(|found| is_live(found) && is_other(found) && self.has_our_owner_tag(found))
            .collect()
    }

    /// The ownership tags that go in a create call.
    pub fn birth_tags(&self, token: &str) -> Tags {
        Tags::from([
            (ownership::CLUSTER.to_owned(), self.facts.settings.cluster.clone()),
            (ownership::OWNER.to_owned(), ownership::owner(&self.facts.object.key)),
            (ownership::TOKEN.to_owned(), token.to_owned()),
        ])
    }

    pub fn ownership_tags(&self, id: &str) -> Tags {
        let mut tags = self.birth_tags(self.status.client_token.as_deref().unwrap_or(ownership::ADOPTED));
        tags.insert(ownership::BINDING.to_owned(), ownership::binding(&self.facts.object.uid, id));
        tags
    }
}

pub fn import_request(found: &Found) -> serde_json::Value {
    json!([found.id, found.tag(ownership::BINDING)])
}
