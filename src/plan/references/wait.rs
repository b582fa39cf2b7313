//! Waiting for other objects: references, Secrets and `dependsOn`.

use std::ops::ControlFlow::{Break, Continue};

use crate::plan::{
    model::{
        reference::{RefKind, ResolvedRef, Target},
        resource::Scope,
    },
    outcome::{
        step::{Requeue, Step},
        verdict::{Reason, some_of},
    },
    planner::{Flow, Planner},
};

/// What the references are wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A new resource is only built on those that are Ready.
    Create,
    /// An existing one just needs their IDs.
    Update,
}

impl<'a> Planner<'a> {
    pub fn refuse_misfits(&mut self, scope: &Scope) -> Flow {
        let scope = Scope { region: self.wanted_region()?, ..scope.clone() };
        match self.input.references.iter().find_map(|reference| reference.wrong_scope(&scope)) {
            Some(message) => Break(self.stall(Reason::InvalidReference, message)),
            None => Continue(()),
        }
    }

    pub fn has_no_misfit(&self, scope: &Scope) -> bool {
        self.input.references.iter().all(|reference| reference.wrong_scope(scope).is_none())
    }

    pub fn await_references(&mut self, scope: &Scope, purpose: Purpose) -> Flow {
        self.refuse_misfits(scope)?;
        let obstacles = self.obstacles(purpose);
        if obstacles.is_empty() {
            return Continue(());
        }
        if purpose == Purpose::Create {
            self.refuse_cycle()?;
        }
        self.progress(Reason::WaitingForReference, some_of(obstacles));
        // Secrets are not watched: that would need the right to read all of them.
        Break(Step::Wait(if self.input.missing_secrets.is_empty() { Requeue::Idle } else { Requeue::Retry }))
    }

    pub fn obstacles(&self, purpose: Purpose) -> Vec<String> {
        let needed = |reference: &&ResolvedRef| {
            reference.reference.needs != RefKind::Ready
                && (reference.reference.at_create || purpose == Purpose::Update)
        };
        let references = self.input.references.iter().filter(needed);
        let mut obstacles: Vec<String> =
            references.filter_map(|reference| self.obstacle(reference, purpose)).collect();
        obstacles.extend_from_slice(self.input.missing_secrets);
        obstacles.sort();
        obstacles.dedup();
        obstacles
    }

    fn obstacle(
        &self,
        ResolvedRef { reference, target, .. }: &ResolvedRef,
        purpose: Purpose,
    ) -> Option<String> {
        let creating = purpose == Purpose::Create;
        let obstacle = match (target, reference.needs) {
            // A namespace learns nothing about what is not shared with it, not even whether it exists.
            (None, _)
                if reference
                    .namespace
                    .as_ref()
                    .is_some_and(|other| *other != self.input.object.key.namespace) =>
            {
                "does not exist, or its shareWith does not list this namespace"
            }
            (None, _) => "does not exist",
            (Some(target), _) if creating && target.deleting => "is being deleted",
            (Some(Target { arn: Some(_), .. }), RefKind::Arn) => return None,
            (Some(Target { ready: true, .. }), RefKind::Ready) => return None,
            (Some(Target { id: Some(_), ready, .. }), RefKind::Id) if *ready || !creating => return None,
            (Some(_), _) => "is not ready",
        };
        Some(format!("{reference} {obstacle}"))
    }

    /// Whether `dependsOn` lets this generation through. Once it has, it is not asked again.
    pub fn admit(&mut self) -> bool {
        let generation = Some(self.input.object.generation);
        if self.dependencies().next().is_none() {
            self.status.admitted_generation = None;
            return true;
        }
        if self.input.cycle.is_empty()
            && self.dependencies().all(|reference| self.obstacle(reference, Purpose::Create).is_none())
        {
            self.status.admitted_generation = generation;
        }
        self.status.admitted_generation == generation
    }

    pub fn await_dependencies(&mut self) -> Flow {
        if self.admit() {
            return Continue(());
        }
        self.refuse_cycle()?;
        let obstacles = self.dependencies().filter_map(|reference| self.obstacle(reference, Purpose::Create));
        self.progress(Reason::WaitingForDependency, some_of(obstacles));
        Break(Step::Wait(Requeue::Idle))
    }

    fn dependencies(&self) -> impl Iterator<Item = &'a ResolvedRef> + use<'a> {
        self.input.references.iter().filter(|reference| reference.reference.needs == RefKind::Ready)
    }

    fn refuse_cycle(&mut self) -> Flow {
        let cycle = self.input.cycle;
        if cycle.is_empty() {
            return Continue(());
        }
        let members: Vec<String> =
            cycle.iter().chain(cycle.first()).map(|key| key.seen_from(&self.input.object.key)).collect();
        Break(
            self.stall(
                Reason::DependencyCycle,
                format!("these wait for each other: {}", members.join(" -> ")),
            ),
        )
    }

    /// Adds what the resource is about to refer to, so that none of it is replaced away meanwhile.
    pub fn note_uses(&mut self) {
        let used =
            self.input.references.iter().filter(|reference| reference.reference.needs != RefKind::Ready);
        self.status.uses.extend(used.filter_map(|reference| reference.target.as_ref()?.id.clone()));
        self.status.uses.sort();
        self.status.uses.dedup();
    }
}

impl ResolvedRef {
    /// Why AWS could not honour this reference from `scope`. An ARN crosses accounts and regions.
    fn wrong_scope(&self, scope: &Scope) -> Option<String> {
        let target = self
            .target
            .as_ref()
            .filter(|target| target.id.is_some() && self.reference.needs == RefKind::Id)?;
        let places = [("account ", &target.account, &scope.account), ("", &target.region, &scope.region)];
        places.into_iter().find_map(|(label, theirs, ours)| {
            let theirs = theirs.as_ref().filter(|&theirs| theirs != ours)?;
            Some(format!("{} is in {label}{theirs}, and cannot be used from {label}{ours}", self.reference))
        })
    }
}
