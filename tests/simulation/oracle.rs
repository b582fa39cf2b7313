//! What must hold, judged from AWS's true state and never from what a controller believes.

use serde_json::Value;
use stayput::{
    api::{Key, Object, Operation, ownership},
    plan::Change,
};

use super::{
    cluster::summary,
    kinds::{self, NET},
    world::{Origin, Resource, World},
};

impl World {
    /// Keeps track of what objects have held, as their status is stored.
    pub fn note_object(&mut self, object: &Object) {
        let status = &object.status;
        for resource in self.resources.iter_mut().filter(|resource| resource.state().is_some()) {
            let is_held = status.ids().any(|id| *id == resource.id);
            resource.was_bound |= is_held;
            resource.was_given_up |= is_held && object.deleting;
            resource.was_reported |= status.duplicates.contains(&resource.id);
            if is_held {
                resource.was_replaced = status.previous_id() == Some(&resource.id);
            }
        }
    }

    /// A delayed write can put back a tag that has left the spec meanwhile.
    pub fn note_update(&mut self, index: usize, changes: &[Change]) {
        let resource = &mut self.resources[index];
        let spec = resource.owner.as_ref().map(|owner| &self.manifests[owner]);
        if changes.iter().any(|change| change.key() == Some("team") && change.desired.is_some()) {
            resource.has_stray_tag |= spec.is_none_or(|spec| spec["tags"]["team"].is_null());
        }
    }

    pub fn note_reported(&mut self, id: &str) {
        if let Some(index) = self.live(id) {
            self.resources[index].was_reported = true;
        }
    }

    pub fn check_request(&mut self, kind: &str, token: &str, request: Value) {
        match self.requests.insert(token.to_owned(), request.clone()) {
            Some(first) if first != request => {
                self.violate(format!("token {token} was sent with two requests"))
            }
            Some(_) if !kinds::takes_token(kind) => self.violate(format!("token {token} was sent twice")),
            _ => {}
        }
    }

    pub fn check_create(&mut self, owner: &Key) {
        let is_rival = |other: &&Resource| {
            other.owner.as_ref() == Some(owner)
                && other.state().is_some()
                && !other.was_replaced
                && !self.is_retained(other)
        };
        if let Some(rival) = self.resources.iter().find(is_rival).filter(|_| !self.beyond_limits) {
            self.violate(format!("duplicate: {owner} gets another resource beside {}", rival.id));
        }
    }

    pub fn check_touch(&mut self, index: usize) {
        let Resource { id, origin, .. } = &self.resources[index];
        if matches!(origin, Origin::Stranger | Origin::Copy) {
            self.violate(format!("{id}, a {origin:?}, was written to"));
        }
    }

    pub fn check_delete(&mut self, index: usize) {
        self.check_touch(index);
        let resource = &self.resources[index];
        let holder = self.objects.values().find(|object| object.status.id.as_ref() == Some(&resource.id));
        let wrong = match holder {
            _ if self.keeps(resource) => Some("it was to be retained"),
            // With a create that lands late, a name in status may by now mean a stray.
            Some(holder)
                if !holder.deleting && holder.status.client_token.as_ref() == Some(&resource.token) =>
            {
                Some("a live object is bound to it")
            }
            _ if resource.was_bound
                && !resource.was_given_up
                && !resource.was_replaced
                && !self.beyond_limits =>
            {
                Some("it was bound, and nobody gave it up")
            }
            _ => None,
        };
        if let Some(why) = wrong {
            self.violate(format!("wrong delete of {}: {why}", resource.id));
        }
    }

    /// Once the faults have stopped: every object has exactly what it asks for.
    pub fn unconverged(&self) -> Option<String> {
        let unmet = self.objects.values().find(|object| !self.is_met(object));
        unmet.map(summary).or_else(|| self.unreported())
    }

    fn is_met(&self, object: &Object) -> bool {
        let (spec, status) = (object.spec.unpack(), &object.status);
        let Some(resource) =
            status.id.as_ref().and_then(|id| self.live(id)).map(|index| &self.resources[index])
        else {
            return false;
        };
        let state = resource.state().unwrap();
        let net = self.objects.values().find(|net| net.key.kind == NET && spec["net"] == net.key.name);
        let team = spec["tags"]["team"].as_str();
        object.is_ready()
            && !object.deleting
            && status.pending(Operation::Create).is_none()
            && status.previous.is_none()
            && resource.owner.as_ref() == Some(&object.key)
            && ["shape", "size"].iter().all(|field| state.spec[field] == spec[field])
            && state.spec["netId"].as_str() == net.and_then(|net| net.status.id.as_deref())
            && (state.tags.get("team").map(String::as_str) == team
                || (team.is_none() && resource.has_stray_tag))
            && state.tags.get(ownership::BINDING) == Some(&ownership::binding(&object.uid, &resource.id))
    }

    /// Within the limits nothing is left over. Beyond them, whatever is left over is reported.
    fn unreported(&self) -> Option<String> {
        let is_held = |resource: &Resource| {
            self.objects.values().any(|object| object.status.id.as_ref() == Some(&resource.id))
        };
        let mut live = self
            .resources
            .iter()
            .filter(|resource| resource.origin == Origin::Controller && resource.state().is_some());
        let is_excused =
            |resource: &Resource| self.is_retained(resource) || (self.beyond_limits && resource.was_reported);
        let extra = live.find(|resource| !is_held(resource) && !is_excused(resource));
        extra.map(|resource| format!("{} is left over", resource.id))
    }

    fn keeps(&self, resource: &Resource) -> bool {
        resource.origin == Origin::Legacy
            || resource
                .owner
                .as_ref()
                .is_some_and(|owner| self.manifests[owner]["deletionPolicy"] == "Retain")
    }

    fn is_retained(&self, resource: &Resource) -> bool {
        self.keeps(resource) && (resource.was_given_up || resource.was_replaced)
    }
}
