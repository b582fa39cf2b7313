//! AWS in memory: reads that lag and flicker, requests that land late, tokens and names.
//! It respells some values, ignores one and refuses another.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use stayput::{
    api::{Key, account::Role, ownership},
    aws::before,
    engine::ports::{CallContext, Cloud},
    kinds::{Create, Observed, OwnerQuery, Scan, UpdateInput},
    plan::{Batch, Change, Failure, FailureClass, Outcome, ResourceMeta, diff::Actual},
};
use tokio::time::{Instant, sleep};

use super::{
    kinds::{self, STORE},
    process::Process,
    world::{MAX_DELAY, MAX_LAG, Origin, Safeguard, State, WINDOW, World},
};

fn refuse<T>(class: FailureClass) -> Result<T, Failure> {
    Err(Failure::new(class, format!("{class:?}")))
}

impl Process {
    /// Each read draws its own lag, so a resource can be found, missing and found again.
    pub async fn list(
        &self,
        kind: &str,
        matches: impl Fn(&str, &State) -> bool,
    ) -> Result<Vec<Observed>, Failure> {
        let (listing, pause) = {
            let mut world = self.world.lock();
            let lag = if world.strikes(3.0) { world.up_to(MAX_LAG) } else { Duration::ZERO };
            let listing = if world.strikes(0.3) {
                refuse(FailureClass::Unknown)
            } else {
                Ok(world.list(kind, lag, matches))
            };
            (listing, world.up_to(Duration::from_millis(40)))
        };
        sleep(pause).await;
        listing
    }

    pub async fn call<T: Send + 'static>(
        &self,
        longest: Duration,
        effect: impl FnOnce(&mut World) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        if self.world.lock().strikes(0.3) {
            return refuse(FailureClass::Busy);
        }
        let delay = self.world.lock().delay(3.0, longest);
        self.send(delay, effect).await.unwrap_or_else(|| refuse(FailureClass::Unknown))
    }
}

#[async_trait]
impl Cloud for Process {
    async fn account(&self, _: Option<&Role>) -> Result<String, Failure> {
        Ok("1".to_owned())
    }

    async fn scan(&self, at: CallContext<'_>, tags: &[(&str, &str)]) -> Result<Scan, Failure> {
        if *at.kind == STORE {
            return Ok(Scan::Names(
                self.list(STORE, |_, _| true).await?.into_iter().map(|listed| listed.meta.id).collect(),
            ));
        }
        let is_tagged = |_: &str, state: &State| {
            tags.iter().all(|&(key, value)| state.tags.get(key).is_some_and(|it| it == value))
        };
        let listed = self.list(at.kind, is_tagged).await?;
        listed.into_iter().map(Observed::pack).collect::<Result<_, _>>().map(Scan::Resources)
    }

    async fn read(&self, at: CallContext<'_>, ids: &[String]) -> Result<Vec<Observed>, Failure> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.list(at.kind, |id, _| ids.iter().any(|wanted| wanted == id)).await
    }

    async fn find(
        &self,
        at: CallContext<'_>,
        OwnerQuery { owner, names, .. }: OwnerQuery<'_>,
    ) -> Result<Vec<Observed>, Failure> {
        if self.world.lock().without == Some(Safeguard::TagLookup) {
            Ok(Vec::new())
        } else if *at.kind == STORE {
            self.read(at, names).await
        } else {
            let mut found = self
                .list(at.kind, |_, state| state.tags.get(ownership::OWNER).is_some_and(|tag| tag == owner))
                .await?;
            if self.world.lock().without == Some(Safeguard::BindingInSearch) {
                found.iter_mut().for_each(|listed| _ = listed.meta.tags.remove(ownership::BINDING));
            }
            Ok(found)
        }
    }

    async fn inspect(
        &self,
        _: CallContext<'_>,
        listed: &Observed,
        _: &Value,
    ) -> Result<(Observed, Actual), Failure> {
        let mut fields = kinds::fields(&listed.spec);
        fields.add_tags(&listed.meta.tags);
        Ok((listed.clone(), Actual { fields, ..Actual::default() }))
    }

    async fn inspect_all(
        &self,
        at: CallContext<'_>,
        listed: &Observed,
        wanted: &Value,
    ) -> Result<Actual, Failure> {
        Ok(self.inspect(at, listed, wanted).await?.1)
    }

    async fn prepare(&self, _: CallContext<'_>, spec: &Value) -> Result<Value, Failure> {
        Ok(spec.clone())
    }

    async fn create(&self, at: CallContext<'_>, create: Create<'_, Value>) -> Outcome {
        let (kind, name, token) = (at.kind.clone(), create.name.to_owned(), create.token.to_owned());
        let state = State { spec: create.spec.clone(), tags: create.tags.clone() };
        let longest = {
            let mut world = self.world.lock();
            world.check_request(&kind, &token, json!([state.spec, state.tags, name]));
            if world.beyond_limits { WINDOW * 3 } else { MAX_DELAY }
        };
        Outcome::of_create_call(
            self.call(longest, move |world| world.create(&kind, &name, token, state)).await,
        )
    }

    /// Each field is a call of its own, after one for the tags.
    async fn update(&self, _: CallContext<'_>, input: UpdateInput<'_>) -> Vec<Batch> {
        let (tags, others): (Vec<_>, Vec<_>) =
            input.update.changes.iter().cloned().partition(|it| it.key().is_some());
        let parts = [tags].into_iter().chain(others.into_iter().map(|change| vec![change]));
        let mut batches = Vec::new();
        for changes in parts.filter(|changes| !changes.is_empty()) {
            let (id, sent) = (input.update.id().to_owned(), changes.clone());
            let call = async {
                if self.world.lock().swallows_updates {
                    std::future::pending::<()>().await;
                }
                self.call(MAX_DELAY, move |world| world.update(&id, &sent)).await
            };
            batches.push(Batch { changes, outcome: Outcome::of_call(before(input.deadline, call).await) });
        }
        batches
    }

    async fn delete(&self, _: CallContext<'_>, id: &str, _: &str, _: &Value) -> Outcome {
        let id = id.to_owned();
        Outcome::of_call(self.call(MAX_DELAY, move |world| world.delete(&id)).await)
    }

    async fn poll(&self, _: CallContext<'_>, _: &str) -> Result<Outcome, Failure> {
        unreachable!("every write of these kinds ends with its call")
    }
}

impl World {
    fn list(&self, kind: &str, lag: Duration, matches: impl Fn(&str, &State) -> bool) -> Vec<Observed> {
        let now = self.reads_as_of.unwrap_or_else(Instant::now);
        let resources = self.resources.iter().enumerate().filter(|(_, resource)| resource.kind == kind);
        let listed = resources.filter_map(|(index, resource)| {
            let (_, state) = resource.history.iter().rfind(|(at, _)| *at + lag <= now)?;
            let state = state.as_ref().filter(|state| matches(&resource.id, state))?;
            let found = ResourceMeta {
                id: resource.id.clone(),
                name: resource.name.clone(),
                fingerprint: (kind == STORE).then(|| index.to_string()),
                tags: state.tags.clone(),
                ..ResourceMeta::default()
            };
            let mut spec = state.spec.clone();
            if self.respells && resource.origin == Origin::Controller {
                spec["shape"] = json!(format!("shape-{}", spec["shape"]));
                spec["label"] = json!(spec["label"].as_str().map(str::to_lowercase));
            }
            Some(Observed::new(found, spec))
        });
        listed.collect()
    }

    fn create(&mut self, kind: &str, name: &str, token: String, mut state: State) -> Result<String, Failure> {
        if let Some(first) =
            self.resources.iter().find(|made| kinds::takes_token(kind) && made.token == token)
        {
            return if first.state().is_some() {
                Ok(first.id.clone())
            } else {
                refuse(FailureClass::SpentToken)
            };
        }
        let name = Some(name).filter(|name| !name.is_empty());
        let holds_name = |other: &&super::world::Resource| {
            name.is_some() && other.name.as_deref() == name && other.state().is_some()
        };
        if let Some(holder) = self.resources.iter().filter(|other| other.kind == kind).find(holds_name) {
            // As S3 in us-east-1, which answers for a bucket that the account already has.
            return if kind == STORE { Ok(holder.id.clone()) } else { refuse(FailureClass::NameTaken) };
        }
        if state.spec["netId"].as_str().is_some_and(|net| self.live(net).is_none()) {
            return refuse(FailureClass::NotFound);
        }
        let owner: Key = self
            .manifests
            .keys()
            .find(|key| ownership::owner(key) == state.tags[ownership::OWNER])
            .unwrap()
            .clone();
        self.check_create(&owner);
        // As with rules and attributes, the create cannot carry everything.
        (state.spec["size"], state.spec["mode"]) = (json!(0), json!(0));
        let was_outdated = self.manifests[&owner]["shape"] != state.spec["shape"];
        // An object that finds a late create's resource does not know which of its tags it once asked for.
        let may_be_late = self.beyond_limits && state.tags.contains_key("team");
        let resource = self.add(kind, name, Origin::Controller, state);
        (resource.owner, resource.token) = (Some(owner), token.clone());
        (resource.was_outdated, resource.has_stray_tag) = (was_outdated, may_be_late);
        let id = resource.id.clone();
        self.log(|| format!("AWS creates {id} with token {token}"));
        Ok(id)
    }

    pub fn update(&mut self, id: &str, changes: &[Change]) -> Result<(), Failure> {
        let Some(index) = self.live(id) else { return refuse(FailureClass::NotFound) };
        self.log(|| {
            format!(
                "AWS updates {id}: {:?}",
                Vec::from_iter(changes.iter().map(|change| (&change.path, &change.desired)))
            )
        });
        self.check_touch(index);
        let mode =
            changes.iter().find(|change| change.path == "mode").and_then(|change| change.desired.as_ref());
        match self.fails_updates {
            Some(class) => return refuse(class),
            None if mode == Some(&json!(kinds::REFUSED_MODE)) => return refuse(FailureClass::Rejected),
            None if mode == Some(&json!(kinds::IGNORED_MODE)) => return Ok(()),
            None => {}
        }
        self.note_update(index, changes);
        self.resources[index].change(|state| {
            for change in changes {
                match (change.key(), &change.desired) {
                    (Some(key), Some(value)) => {
                        drop(state.tags.insert(key.to_owned(), value.as_str().unwrap().to_owned()))
                    }
                    (Some(key), None) => drop(state.tags.remove(key)),
                    (None, value) => state.spec[&change.path] = json!(value),
                }
            }
        });
        Ok(())
    }

    pub fn delete(&mut self, id: &str) -> Result<(), Failure> {
        let Some(index) = self.live(id) else { return refuse(FailureClass::NotFound) };
        if self.is_in_use(id) {
            return refuse(FailureClass::Busy);
        }
        self.log(|| format!("AWS deletes {id}"));
        self.check_delete(index);
        self.resources[index].delete();
        Ok(())
    }

    /// Orphans are left out: in real life a person would remove them once they are reported.
    pub fn is_in_use(&self, net: &str) -> bool {
        let standing = self
            .resources
            .iter()
            .filter(|server| server.state().is_some_and(|state| state.spec["netId"] == net));
        standing
            .into_iter()
            .any(|server| self.objects.values().any(|object| object.status.ids().any(|id| *id == server.id)))
    }
}
