//! One object of a made-up kind, its resource, and the planner's next step for them.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    api::{
        CommonSpec, ConditionType, DeletionPolicy, FINALIZER, Key, Object, Operation, Packed,
        PendingOperation, Status, Tags, ownership,
    },
    plan::{
        Answer, Batch, Capabilities, Dependant, Desired, Fields, Grant, Input, Lookup, Memory, Moves, Now,
        Observations, Options, Outcome, Plan, ResourceMeta, Step, Traffic, Write,
        diff::{Actual, applied_as, fields::top_level},
        plan,
    },
};

pub const WINDOW: Duration = Duration::from_mins(5);
pub const ID: &str = "net-1";
const TOKEN: &str = "token-1";

/// The kind has two fields: `shape` is fixed, and `size` can change.
pub struct Scene {
    pub object: Object,
    pub spec: Value,
    pub capabilities: Capabilities,
    pub resource: Option<(ResourceMeta, Value)>,
    pub dependants: Vec<Dependant>,
    pub moves: Moves,
    /// What is known before the first read.
    pub seen: Observations,
    pub heir: Option<Key>,
    /// Another object that is bound to the same resource.
    pub holder: Option<Key>,
    pub traffic: Option<Traffic>,
    /// The object of a listener that is not at rest.
    pub router: Option<Key>,
    pub memory: Memory,
    pub now: Now,
}

impl Scene {
    /// An object that has its finalizer and nothing else.
    pub fn unbound() -> Self {
        let object = Object {
            key: key("main"),
            uid: "uid-1".to_owned(),
            resource_version: "1".to_owned(),
            generation: 1,
            deleting: false,
            finalizers: vec![FINALIZER.to_owned()],
            refresh_request: None,
            hold: None,
            is_pruned_first: false,
            spec: Packed::new(&json!({})),
            account: None,
            unreadable_spec: None,
            status: Status { uid: Some("uid-1".to_owned()), ..Status::default() },
            unreadable_status: None,
        };
        Self {
            object,
            spec: json!({"shape": "round", "size": 1, "deletionPolicy": "Delete"}),
            capabilities: Capabilities::GENERATED_ID,
            resource: None,
            dependants: Vec::new(),
            moves: Moves::default(),
            seen: Observations::default(),
            heir: None,
            holder: None,
            traffic: None,
            router: None,
            memory: Memory::default(),
            now: Now { wall: Timestamp::UNIX_EPOCH + WINDOW * 100, uptime: Duration::ZERO },
        }
    }

    /// Its create was announced, and this process has no answer to it.
    pub fn creating() -> Self {
        let mut scene = Self::unbound();
        scene.object.status = scene.plan().status;
        scene
    }

    /// Its resource was made long ago, and is as specified.
    pub fn bound() -> Self {
        let mut scene = Self::unbound();
        scene.make_resource();
        let binding = ownership::binding(&scene.object.uid, ID);
        scene.tags().insert(ownership::BINDING.to_owned(), binding);
        let (meta, settings) = scene.resource.as_ref().unwrap();
        let applied = fields(settings, &meta.tags).values.into_iter();
        scene.object.status = Status {
            id: Some(ID.to_owned()),
            client_token: Some(TOKEN.to_owned()),
            bound_at: Some(Timestamp::UNIX_EPOCH),
            account_id: Some("1".to_owned()),
            region: Some("here".to_owned()),
            applied: applied.map(|(path, field)| (path, applied_as(&field.value))).collect(),
            ..scene.object.status.clone()
        };
        scene.object.status = scene.plan().status;
        scene
    }

    /// The resource as the object's create leaves it.
    pub fn make_resource(&mut self) {
        let owner = ownership::owner(&self.object.key);
        let tags = [(ownership::CLUSTER, "test"), (ownership::OWNER, &owner), (ownership::TOKEN, TOKEN)];
        let tags = tags.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        let meta = ResourceMeta { id: ID.to_owned(), tags, ..ResourceMeta::default() };
        self.resource = Some((meta, self.spec.clone()));
    }

    pub fn edit(&mut self, field: &str, value: impl Into<Value>) {
        self.spec[field] = value.into();
        self.object.generation += 1;
    }

    pub fn change_in_aws(&mut self, field: &str, value: impl Into<Value>) {
        self.resource.as_mut().unwrap().1[field] = value.into();
    }

    pub fn tags(&mut self) -> &mut Tags {
        &mut self.resource.as_mut().unwrap().0.tags
    }

    /// Lets this much time pass, with the object in this process's sight.
    pub fn wait(&mut self, time: Duration) {
        self.memory.advance(&self.object.status, self.now.uptime, WINDOW);
        self.now = Now { wall: self.now.wall + time, uptime: self.now.uptime + time };
    }

    /// Has AWS accept the next step, an update, without showing it.
    pub fn send(&mut self) {
        let Plan { status, step: Step::Send(_, Write::Update { changes, .. }), .. } = self.plan() else {
            panic!("no update is due");
        };
        let PendingOperation { token, request_hash, .. } = status.pending_operation.clone().unwrap();
        self.memory.note_written(ID, &changes, self.now.uptime);
        let batches = vec![Batch { changes, outcome: Outcome::DONE }];
        let answer = Answer { token, request_hash, outcome: Outcome::DONE, batches, proof: None };
        self.memory.note_answer(answer, self.now.uptime, WINDOW);
        self.object.status = status;
    }

    /// The step and the reason of `Ready`, as in "update size: Updating".
    pub fn next(&mut self) -> String {
        let Plan { status, step, .. } = self.plan();
        let step = match step {
            Step::Send(_, Write::Create { .. }) => announced(&status, Operation::Create, "create"),
            Step::Send(_, Write::Delete { .. }) => announced(&status, Operation::Delete, "delete"),
            Step::Send(_, Write::Update { changes, .. }) => {
                assert!(status.pending_operation.is_some(), "a write without an intent");
                let mut fields = Vec::from_iter(changes.iter().map(|change| top_level(&change.path)));
                fields.dedup();
                format!("update {}", fields.join(" "))
            }
            Step::Wait(_) => "wait".to_owned(),
            Step::Save => format!("save {}", status.id.as_deref().unwrap_or("no ID")),
            Step::AddFinalizer => return "add the finalizer".to_owned(),
            Step::RemoveFinalizer => return "remove the finalizer".to_owned(),
            other => format!("{other:?}"),
        };
        let stalled = if status.is_stalled() { "stalled on " } else { "" };
        let ready = status.condition(ConditionType::Ready).map_or("", |ready| &ready.reason);
        format!("{step}: {stalled}{ready}")
    }

    /// Answers the planner's reads until it decides.
    pub fn plan(&mut self) -> Plan {
        self.wait(Duration::ZERO);
        let options = Options {
            cluster: "test".to_owned(),
            default_region: "here".to_owned(),
            default_deletion_policy: DeletionPolicy::Delete,
            window: WINDOW,
            max_hold: Duration::from_hours(24),
            read_only: false,
            require_account: false,
            settle_time: None,
        };
        let common: CommonSpec = serde_json::from_value(self.spec.clone()).unwrap();
        let desired = Desired {
            spec: self.spec.clone(),
            fields: fields(&self.spec, &Tags::new()),
            name: None,
            name_is_default: true,
            spare_name: None,
            reverted: Vec::new(),
            claims: Vec::new(),
        };
        let access = Ok(Grant { name: None, terms: Arc::default(), open: true });
        let mut seen = self.seen.clone();
        for _ in 0..20 {
            let next = plan(&Input {
                options: &options,
                capabilities: self.capabilities,
                identifier_shape: None,
                unsynced: &[],
                object: &self.object,
                common: Ok(&common),
                desired: Ok(&desired),
                access: Some(&access),
                references: &[],
                missing_secrets: &[],
                cycle: &[],
                dependants: &self.dependants,
                moves: &self.moves,
                others_expected: false,
                observations: &seen,
                memory: &self.memory,
                now: self.now,
                fresh_token: TOKEN,
            });
            let Step::Read(lookup) = next.step else { return next };
            self.answer(lookup, &mut seen);
        }
        panic!("the planner never stops reading");
    }

    fn answer(&self, lookup: Lookup, seen: &mut Observations) {
        let meta = self.resource.as_ref().map(|(meta, _)| meta.clone());
        let actual = self
            .resource
            .as_ref()
            .map(|(meta, settings)| Actual { fields: fields(settings, &meta.tags), ..Actual::default() });
        match lookup {
            Lookup::Account(_) => seen.account = Some("1".to_owned()),
            Lookup::Resource(_, id) => {
                let meta = meta.filter(|meta| meta.id == id);
                let read = seen.reads.entry(id).or_default();
                read.misses += u8::from(meta.is_none());
                read.meta = meta;
            }
            Lookup::Attributes(_, id) => seen.reads.entry(id).or_default().attributes = actual,
            Lookup::AllAttributes(_, id) => seen.reads.entry(id).or_default().all_attributes = actual,
            Lookup::Owned(..) => seen.owned = Some(Vec::from_iter(meta)),
            Lookup::FormerlyOwned(..) => seen.formerly_owned = Some(Vec::from_iter(meta)),
            Lookup::CreateInput(_) => seen.create_input = Some(self.spec.clone()),
            Lookup::Definition => seen.kind_is_leaving = Some(false),
            Lookup::OtherOwner { .. } => seen.other_owner = Some(None),
            Lookup::Heir(_, id) => _ = seen.heirs.insert(id, self.heir.clone()),
            Lookup::WasRetained(_) => seen.was_retained = Some(false),
            Lookup::Holders(_, ids) => {
                seen.holders.by_id.extend(ids.into_iter().map(|id| (id, self.holder.clone())))
            }
            Lookup::Request(..) => seen.polled = true,
            Lookup::Traffic(_, id, _) => {
                seen.traffic.insert(id, self.traffic.clone());
                seen.unsettled.extend(self.router.clone().map(|key| ("listener-1".to_owned(), key)));
            }
            Lookup::Peers { .. } | Lookup::Outputs(_) | Lookup::Tagged(..) | Lookup::Parts(_) => {
                panic!("this kind gives no cause for {lookup:?}")
            }
        }
    }
}

pub fn key(name: &str) -> Key {
    Key { kind: "Net".into(), namespace: "shop".to_owned(), name: name.to_owned() }
}

fn fields(settings: &Value, tags: &Tags) -> Fields {
    let mut fields = Fields::default();
    fields.set("shape", &settings["shape"]).fixed();
    fields.set("size", &settings["size"]);
    fields.add_tags(tags);
    fields
}

fn announced(status: &Status, operation: Operation, name: &str) -> String {
    assert!(status.pending(operation).is_some(), "a write without an intent");
    name.to_owned()
}
