//! A generated kind as a [`Driver`].

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use super::{
    calls, fields, forwarding, import,
    kind::Generated,
    outputs, patch,
    paths::{self, PROPERTIES},
    spec::Spec,
};
use crate::{
    api::ownership,
    aws::{Aws, before},
    kinds::{
        driver::{Actions, Driver, NameOf, OwnerQuery, Scan},
        resource::{Create, Observed, Proposal, Update, UpdateInput},
        target_group,
    },
    plan::{Batch, Failure, FailureClass, Fields, Outcome, Traffic, diff::Actual, some_of},
};

/// Cloud Control takes a model of at most this many characters.
const MAX_MODEL: usize = 262_144;

#[async_trait]
impl Driver for Generated {
    fn definition(&self) -> Value {
        self.crd()
    }

    fn permissions(&self) -> Actions {
        let with = |own: [&str; 3], handlers: &[String]| {
            own.map(str::to_owned).into_iter().chain(handlers.to_vec()).collect()
        };
        let Actions { read, write } = &self.descriptor.permissions;
        let mut read: Vec<String> = with(calls::READ_ACTIONS, read);
        if forwarding::property(&self.descriptor).is_some() {
            read.extend(target_group::HEALTH_ACTIONS.map(str::to_owned));
        }
        Actions { read, write: with(calls::WRITE_ACTIONS, write) }
    }

    fn followed_outputs(&self) -> &'static [&'static str] {
        &[]
    }

    fn expected_outputs(&self, spec: &Value) -> Vec<String> {
        let asked = Spec::parse(spec).map(|spec| spec.outputs).unwrap_or_default();
        [outputs::safe_paths(&self.descriptor), asked].concat()
    }

    fn fields(&self, spec: &Value) -> Result<Fields, Failure> {
        Ok(fields::desired(&self.descriptor, &Spec::of(spec)?))
    }

    fn batch<'a>(&self, _: &'a str) -> &'a str {
        PROPERTIES
    }

    fn validate_update(&self, input: &UpdateInput<'_>) -> Vec<Batch> {
        vec![Batch {
            changes: input.update.changes.to_vec(),
            outcome: Outcome::of_call(self.patch(&input.update).map(drop)),
        }]
    }

    fn for_import(&self, listed: &mut Observed) -> Result<Vec<String>, String> {
        let (properties, left_out) = import::properties(&self.descriptor, &listed.spec[PROPERTIES]);
        listed.spec = json!({PROPERTIES: properties});
        Ok(left_out)
    }

    /// The schemas do not say which properties name other resources.
    fn relink(&self, spec: &Value, _: &mut NameOf<'_>) -> Result<Value, Failure> {
        Ok(spec.clone())
    }

    async fn scan(&self, aws: &Aws, _: &[(&str, &str)]) -> Result<Scan, Failure> {
        match &self.descriptor.listing {
            None => Ok(Scan::Impossible("Cloud Control cannot list this type")),
            Some(listing) if !listing.parents.is_empty() => {
                Ok(Scan::Impossible("this type can only be listed under a parent"))
            }
            Some(_) => match calls::list(aws, &self.descriptor, &Map::new()).await {
                Err(failure) if failure.has_code("InvalidRequestException") => {
                    Ok(Scan::Impossible("AWS refuses to list all of this type"))
                }
                listed => listed.map(Scan::Names),
            },
        }
    }

    async fn read(&self, aws: &Aws, ids: &[String]) -> Result<Vec<Observed>, Failure> {
        let mut all = Vec::new();
        for id in ids {
            all.extend(self.read_one(aws, id).await?);
        }
        Ok(all)
    }

    async fn find(&self, aws: &Aws, query: OwnerQuery<'_>) -> Result<Vec<Observed>, Failure> {
        self.search(aws, query).await
    }

    fn reads_in_batches(&self) -> bool {
        false
    }

    async fn inspect(
        &self,
        _: &Aws,
        listed: &Observed,
        wanted: Option<&Value>,
    ) -> Result<(Observed, Actual), Failure> {
        let (spec, model) = (Spec::of(wanted.unwrap_or(&Value::Null))?, &listed.spec[PROPERTIES]);
        let (mut listed, mut actual) = (listed.clone(), fields::actual(&self.descriptor, &spec, model));
        outputs::complete(&spec, model, &mut listed.meta.outputs);
        actual.secret_outputs = outputs::values(spec.secret_outputs(), model);
        actual.fields.add_tags(&listed.meta.tags);
        forwarding::lay_out_groups(&self.descriptor, model, &mut actual.fields);
        let is_same = |id: &String| ownership::is_respelt_id(id, &listed.meta.id);
        actual.conflict = match self.identifier(&spec, None).filter(is_same) {
            Some(id) => Some(format!("the old and the new resource cannot both be {id}")),
            None => self
                .descriptor
                .deletes_first
                .then(|| format!("AWS allows no new {} beside the old one", self.name)),
        };
        Ok((listed, actual))
    }

    /// A replacement takes nothing over: which values suit a new resource is not in the schemas.
    async fn inspect_all(&self, _: &Aws, _: &Observed, _: &Value) -> Result<Actual, Failure> {
        Ok(Actual::default())
    }

    async fn traffic(&self, aws: &Aws, write: Proposal<'_>) -> Option<Traffic> {
        forwarding::assess(aws, &self.descriptor, write).await
    }

    /// The result is stored in status, so it holds no secret.
    async fn prepare(&self, _: &Aws, spec: &Value) -> Result<Value, Failure> {
        let spec = Spec { sealing: None, ignored: Vec::new(), ..Spec::of(spec)? };
        let is_missing =
            |name: &&String| self.descriptor.is_settable(name) && spec.properties.get(name).is_none();
        let missing = Vec::from_iter(self.descriptor.required.iter().filter(is_missing));
        let why = if !missing.is_empty() {
            format!("spec.properties: a new {} needs {}", self.name, some_of(missing))
        } else if spec.properties.to_string().chars().count() > MAX_MODEL {
            format!("spec.properties: Cloud Control takes at most {MAX_MODEL} characters")
        } else {
            return Ok(json!(spec));
        };
        Err(Failure::new(FailureClass::Rejected, why))
    }

    async fn create(&self, aws: &Aws, create: Create<'_, Value>) -> Outcome {
        match self.desired_state(&create) {
            Ok(model) => calls::create(aws, &self.descriptor, create.token, &model).await,
            Err(failure) => Outcome::of_failed_call(failure),
        }
    }

    async fn update(&self, aws: &Aws, UpdateInput { update, deadline, .. }: UpdateInput<'_>) -> Vec<Batch> {
        let call = async {
            Ok(calls::update(aws, &self.descriptor, update.token, update.id(), &self.patch(&update)?).await)
        };
        let outcome = before(deadline, call).await.unwrap_or_else(Outcome::of_failed_call);
        vec![Batch { changes: update.changes.to_vec(), outcome }]
    }

    async fn delete(&self, aws: &Aws, id: &str, token: &str, _: &Value) -> Outcome {
        calls::delete(aws, &self.descriptor, token, id).await
    }

    async fn poll(&self, aws: &Aws, request: &str) -> Result<Outcome, Failure> {
        calls::poll(aws, &self.descriptor, request).await
    }
}

impl Generated {
    fn desired_state(&self, create: &Create<'_, Value>) -> Result<Value, Failure> {
        let spec = Spec::of(create.spec)?;
        let unresolved = || Failure::new(FailureClass::Busy, "not sent: a reference is not resolved");
        let mut model = spec.reveal(&spec.properties).ok_or_else(unresolved)?;
        if let Some(name) = self.descriptor.name.as_ref().filter(|_| !create.name.is_empty()) {
            paths::set(&mut model, &name.property, json!(create.name));
        }
        if let Some(tags) = self.descriptor.tags.as_ref().filter(|_| !create.tags.is_empty()) {
            paths::set(&mut model, &tags.property, tags.write(create.tags));
        }
        // A replay has to be the same to the byte.
        model.sort_all_objects();
        Ok(model)
    }

    fn patch(&self, update: &Update<'_, Value>) -> Result<Vec<Value>, Failure> {
        patch::build(
            &self.descriptor,
            &Spec::of(update.wanted)?,
            &update.present.spec[PROPERTIES],
            update.changes,
        )
    }
}
