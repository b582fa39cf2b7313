//! A world in which a kind's example is Ready under a running controller.

use serde::Deserialize;
use serde_json::{Value, json};
use stayput::{
    api::{Status, ownership},
    kinds::Driver,
};

use super::{
    audit,
    example::{Example, name_of},
    hand::{Hand, Reading, Settings},
    registry::{Sweeps, for_each_kind},
};
use crate::harness::{Call, Controller, Launch, Resource, World, allowed_actions, assert_allowed};

/// A call's deadline is half of this, which a loaded machine has to meet.
const WINDOW: &str = "6s";

pub struct Stage<'a> {
    pub world: &'a World,
    pub kind: &'static dyn Driver,
    pub example: Example,
    /// As `Kind/name`.
    pub subject: String,
    pub hand: Hand<'a>,
    sweeps: Sweeps,
    controller: Option<Controller<'a>>,
    /// What the account held before, and the end of the record then.
    strangers: Vec<Resource>,
    opened_at: u64,
}

/// Gives each kind a stage of its own.
pub fn on_each_stage(sweeps: Sweeps, check: impl Fn(&mut Stage) + Sync) {
    for_each_kind(sweeps, |kind| {
        let world = World::new();
        let mut stage = Stage::open(&world, kind, sweeps);
        check(&mut stage);
        stage.close();
    });
}

/// Applies every document and waits until all are Ready.
pub fn deploy(world: &World, example: &Example) {
    for supply in &example.supplies {
        let plural = format!("{}s", supply["kind"].as_str().unwrap().to_lowercase());
        let name = supply["metadata"]["name"].as_str().unwrap();
        let path = format!("/api/v1/namespaces/{}/{plural}/{name}?fieldManager=tests", world.namespace);
        world.kubernetes("PATCH", &path, supply).unwrap();
    }
    example.objects().for_each(|object| world.try_apply(object).unwrap());
    example.objects().for_each(|object| drop(world.await_ready(&name_of(object))));
}

impl<'a> Stage<'a> {
    pub fn open(world: &'a World, kind: &'static dyn Driver, sweeps: Sweeps) -> Self {
        Self::with_example(world, kind, sweeps, Example::load(kind, &world.account))
    }

    pub fn with_example(
        world: &'a World,
        kind: &'static dyn Driver,
        sweeps: Sweeps,
        example: Example,
    ) -> Self {
        let mut stage = Self {
            world,
            kind,
            subject: name_of(&example.subject),
            example,
            hand: Hand::new(world, kind),
            sweeps,
            controller: None,
            strangers: world.inventory(),
            opened_at: world.mark(),
        };
        stage.start_controller();
        deploy(world, &stage.example);
        stage
    }

    /// Deletes every object, and holds the account and the whole record to what always has to be true.
    pub fn close(self) {
        let names: Vec<String> = self.example.objects().map(name_of).collect();
        let existing = names.iter().filter(|name| self.world.try_get(name).is_some());
        existing.for_each(|name| self.world.delete(name));
        names.iter().for_each(|name| self.world.await_gone(name));
        assert_eq!(self.world.inventory(), self.strangers, "the account should end as it began");

        let calls = self.world.calls_since(self.opened_at);
        audit::assert_tokens_were_stored_first(&calls);
        audit::assert_one_request_per_token(&calls);
        audit::assert_untouched(&self.strangers, &calls);
        let (commands, controllers): (Vec<_>, Vec<_>) = calls.iter().partition(|call| call.label == "person");
        assert_allowed(
            &allowed_actions(&["--kinds", &self.example.kinds(), "--events-queue=*", "--force-destroy=*"]),
            controllers,
        );
        assert_allowed(&allowed_actions(&["--kinds", &self.example.kinds(), "--read-only"]), commands);
    }

    pub fn start_controller(&mut self) {
        self.start(self.world.controller("controller").flag("--refresh-interval", self.sweeps.interval()));
    }

    pub fn start(&mut self, launch: Launch<'a>) {
        let launch = launch.flag("--consistency-window", WINDOW).flag("--kinds", &self.example.kinds());
        self.controller = Some(launch.flag("--refresh-budget", "100").start());
    }

    pub fn kill_controller(&mut self) {
        self.controller.take().expect("a running controller").kill();
    }

    /// Keeps the controller from undoing a change that is only half made.
    pub fn while_frozen(&self, change: impl FnOnce()) {
        let controller = self.controller.as_ref().expect("a running controller");
        controller.signal("STOP");
        change();
        controller.signal("CONT");
    }

    pub fn create_subject(&self) {
        self.world.try_apply(&self.example.subject).unwrap();
    }

    pub fn edit_subject(&self) {
        self.world.patch(&self.subject, self.example.edit.clone());
    }

    /// Takes the subject's conditions away, so that they show when a controller has looked again.
    pub fn forget_verdict(&self) {
        let unjudged = json!({"status": {"observedGeneration": -1, "conditions": null}});
        self.world
            .kubernetes("PATCH", &format!("{}/status", self.world.path(&self.subject)), &unjudged)
            .unwrap();
    }

    pub fn remove_subject(&self) {
        self.world.delete(&self.subject);
        self.world.await_gone(&self.subject);
    }

    /// The subject's status, if it is Ready for its present spec with nothing left to do.
    pub fn settled(&self) -> Option<Status> {
        let object = self.world.try_get(&self.subject)?;
        let status = Status::deserialize(object.get("status")?).unwrap();
        let is_current = object["metadata"]["generation"] == status.observed_generation;
        let is_idle = status.pending_operation.is_none() && status.drift.is_empty();
        (is_current && status.is_ready() && is_idle).then_some(status)
    }

    #[track_caller]
    pub fn await_settled(&self) -> Status {
        self.world.eventually_some(&format!("{} to settle", self.subject), || self.settled())
    }

    /// The IDs of all that this cluster has made for the subject and AWS still has.
    pub fn resources(&self) -> Vec<String> {
        let mut owned = self.world.resources_of(&self.subject);
        owned.retain(|resource| resource.tag(ownership::CLUSTER) == Some(&self.world.cluster));
        owned.into_iter().map(|resource| resource.id).collect()
    }

    /// Waits for the subject to settle, asserts that it has exactly one resource, and reads that.
    #[track_caller]
    pub fn read_subject(&self) -> Reading {
        let status = self.await_settled();
        let id = status.id.unwrap();
        assert_eq!(self.resources(), [id.as_str()], "{} should have one resource", self.subject);
        let reading = self.hand.read(&id);
        let object = self.world.get(&self.subject);
        let binding = ownership::binding(object["metadata"]["uid"].as_str().unwrap(), &id);
        assert_eq!(reading.listed.meta.tag(ownership::BINDING), Some(binding.as_str()));
        assert_eq!(reading.listed.meta.token(), status.client_token.as_deref());
        reading.with_switches_of(&object["spec"])
    }

    /// As [`read_subject`](Self::read_subject), in a form that compares across resources.
    #[track_caller]
    pub fn subject_settings(&self) -> Settings {
        let reading = self.read_subject();
        let applied = self.world.status(&self.subject).applied;
        reading.settings(|path| applied.contains_key(path))
    }

    /// The call that made the subject's present resource.
    pub fn subject_create(&self) -> Call {
        let token = self.await_settled().client_token;
        let mut calls = self.world.calls().into_iter();
        let create = calls.find(|call| audit::made_a_resource(call) && call.token_tag == token);
        create.expect("the subject's create is in the record")
    }

    pub fn subject_spec(&self) -> Value {
        self.world.get(&self.subject)["spec"].take()
    }
}
