//! Binding a resource that this status did not see being made.

use std::ops::ControlFlow::{Break, Continue};

use crate::{
    api::{
        Adopt, ConditionStatus, ConditionType, Operation,
        ownership::{self, Binding},
    },
    plan::{
        diff::{Applied, assume_applied, diff, ignore::remove_ignored},
        drift::report::describe_edit,
        model::resource::{ResourceMeta, Scope},
        outcome::{
            step::{Event, Lookup, Step},
            verdict::{Reason, some_of},
        },
        ownership::claim::import_request,
        planner::{Flow, Planner, need},
        references::wait::Purpose,
    },
};

impl<'a> Planner<'a> {
    /// The `adopt` that has not been honoured yet.
    pub fn due_adoption(&mut self) -> Flow<Option<&'a Adopt>> {
        let adopt = self.common()?.adopt.as_ref();
        Continue(adopt.filter(|adopt| self.status.adopted_id.as_ref() != Some(&adopt.id)))
    }

    /// Never creates. `ours` is what carries this object's owner tag.
    pub fn adopt(&mut self, scope: &Scope, adopt: &Adopt, ours: &[&ResourceMeta]) -> Flow<Step> {
        self.require_leave_to_adopt()?;
        let read = need(self.input.observations.reads.get(&adopt.id), || {
            Lookup::Resource(scope.clone(), adopt.id.clone())
        })?;
        let found = read.meta.as_ref().filter(|found| found.is_alive() && !found.foreign);
        let was_replaced = |found: &ResourceMeta| {
            found.binding() == Binding::Released && found.tag(ownership::OWNER).is_none()
        };
        match (found, ours) {
            // A rebuilt cluster finds what has long since taken the adopted resource's place.
            (_, [successor])
                if found.is_none_or(was_replaced) && successor.binding() != Binding::Released =>
            {
                self.status.adopted_id = Some(adopt.id.clone());
                self.bind_existing(scope, successor)
            }
            (Some(found), _) => self.bind_existing(scope, found),
            (None, _) => Break(self.stall(Reason::AdoptionRefused, self.no_such_resource(scope, &adopt.id))),
        }
    }

    pub fn no_such_resource(&self, Scope { account, region, .. }: &Scope, id: &str) -> String {
        format!("there is no {} {id} in account {account}, {region}", self.input.object.key.kind)
    }

    /// Binds the resource and, unless the object only observes, announces the claim on it.
    pub fn bind_existing(&mut self, scope: &Scope, found: &ResourceMeta) -> Flow<Step> {
        let adopt = self.common()?.adopt.as_ref().filter(|adopt| adopt.id == found.id);
        let step = self.bind_existing_as(scope, found, adopt)?;
        self.note_adopted(&found.id);
        Continue(step)
    }

    /// For a bound name whose holder shows no proof of being ours. Only a fresh `adopt` binds it.
    pub fn adopt_namesake(&mut self, scope: &Scope, found: &ResourceMeta) -> Flow<Step> {
        if self.due_adoption()?.is_some() && !found.foreign {
            return self.bind_existing(scope, found);
        }
        // So an `adopt` that was honoured long ago can be taken out, and given again.
        if self.common()?.adopt.is_none() {
            self.status.adopted_id = None;
        }
        let message = format!("{} shows no proof of being this object's, so it is not compared", found.id);
        self.conditions().set(ConditionType::Drifted, ConditionStatus::Unknown, Reason::NameTaken, &message);
        Continue(self.name_taken(&found.id))
    }

    /// `adopt` is a person's word that this is the resource.
    pub fn bind_existing_as(
        &mut self,
        scope: &Scope,
        found: &ResourceMeta,
        adopt: Option<&Adopt>,
    ) -> Flow<Step> {
        let is_marked_ours = self.has_our_owner_tag(found) && found.binding() != Binding::Released;
        if !is_marked_ours {
            self.require_leave_to_adopt()?;
        }
        if !self.has_our_owner_tag(found) || found.binding() == Binding::Copied {
            self.require_adoptable(found, adopt)?;
        }
        if adopt.is_some() && !is_marked_ours && !self.is_read_only() {
            self.require_likeness(scope, found)?;
        }
        self.await_open_account()?;

        let token = found.token().filter(|_| is_marked_ours).unwrap_or(ownership::ADOPTED);
        self.pin(scope);
        self.bind(&found.id, token.to_owned());
        (self.status.fingerprint, self.status.inherited) = (found.fingerprint.clone(), None);
        self.status.adopted = token == ownership::ADOPTED || adopt.is_some();
        self.status.applied = assume_applied(&self.desired_fields()?);
        self.status.assumed_generation = Some(self.input.object.generation);
        self.status.unclaimed = self.is_read_only();
        self.note_uses();
        if !self.status.unclaimed {
            self.intend(Operation::Import, &import_request(found));
        }
        let (reason, verb) = match (self.status.unclaimed, self.status.adopted) {
            (true, _) => ("Observing", "observing"),
            (false, true) => ("Adopted", "adopting"),
            (false, false) => ("Bound", "binding"),
        };
        let message = format!("{verb} the existing {}", found.id);
        self.events.push(Event::normal(reason, message.clone()));
        self.progress(Reason::Importing, message);
        Continue(Step::Save)
    }

    fn require_leave_to_adopt(&mut self) -> Flow {
        let grant = self.grant()?;
        if grant.terms.allow_adopt {
            return Continue(());
        }
        let account = grant.name.as_deref().unwrap_or_default();
        let message =
            format!("binding an existing or released resource needs allowAdopt: true on Account/{account}");
        Break(self.stall(Reason::AdoptionRefused, message))
    }

    fn require_adoptable(&mut self, found: &ResourceMeta, adopt: Option<&Adopt>) -> Flow {
        let id = &found.id;
        let cluster = found.tag(ownership::CLUSTER);
        let is_this_cluster = cluster == Some(&self.input.options.cluster);
        let owner =
            found.tag(ownership::OWNER).filter(|_| is_this_cluster && found.binding() != Binding::Released);
        let other_owner = need(self.input.observations.other_owner.as_ref(), || Lookup::OtherOwner {
            id: id.clone(),
            owner: owner.map(str::to_owned),
        })?;
        let message = match (adopt, other_owner, cluster) {
            (None, ..) => format!("{id} no longer carries this object's tags; name it in spec.adopt"),
            _ if found.binding() == Binding::Copied => {
                format!(
                    "{id} carries tags that were copied from another resource; remove its stayput: tags first"
                )
            }
            (_, Some(other_owner), _) => {
                format!("{id} belongs to {other_owner}; delete that with deletionPolicy: Retain first")
            }
            (Some(adopt), None, Some(other)) if !is_this_cluster && !adopt.take_over => {
                format!(
                    "{id} is tagged by the cluster {other}; set adopt.takeOver: true to take it from there"
                )
            }
            _ => return Continue(()),
        };
        Break(self.stall(Reason::AdoptionRefused, message))
    }

    /// A mistyped ID must not have somebody else's resource tagged and its rules stripped.
    fn require_likeness(&mut self, scope: &Scope, found: &ResourceMeta) -> Flow {
        let (mut desired, mut actual) =
            (self.desired_fields()?, self.attributes_of(scope, &found.id)?.clone());
        remove_ignored(&self.common()?.ignore_fields, false, &mut desired, &mut actual.fields);
        let mut changes = diff(&desired, &actual, &Applied::new()).changes;
        changes.retain(|change| change.fixed);
        if changes.is_empty() {
            // A parent that is not known yet may be another than the resource stands in.
            let is_open = desired.values.values().any(|field| field.fixed && !field.is_resolved());
            return if is_open { self.await_references(scope, Purpose::Create) } else { Continue(()) };
        }
        let message = format!(
            "{} is not what the spec describes: it would have to change {}",
            found.id,
            some_of(changes.iter().map(describe_edit))
        );
        Break(self.stall(Reason::AdoptionRefused, message))
    }

    /// For a bound object: `adopt` cannot move it to another resource.
    pub fn check_adoption(&mut self, id: &str) -> Flow {
        let Some(adopt) = self.due_adoption()?.filter(|adopt| adopt.id != id) else { return Continue(()) };
        let message = format!("this object is bound to {id}; adopt {} with a new object", adopt.id);
        Break(self.stall(Reason::AdoptionRefused, message))
    }

    /// An `adopt` that names the bound resource is not acted on again.
    pub fn note_adopted(&mut self, id: &str) {
        if self.input.common.is_ok_and(|common| common.adopt.as_ref().is_some_and(|adopt| adopt.id == id)) {
            self.status.adopted_id = Some(id.to_owned());
        }
    }
}
