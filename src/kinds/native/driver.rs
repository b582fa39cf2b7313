//! A native kind as a [`Driver`].

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    batches,
    kind::{Kind, Listing, Query, TagEdit},
    members,
    model::{Native, fields_of},
};
use crate::{
    api::{self, Ref, ownership},
    aws::{Aws, before, principals},
    kinds::{
        driver::{Actions, Driver, NameOf, OwnerQuery, Scan},
        resource::{Create, Observed, Proposal, Resource, Update, UpdateInput},
    },
    plan::{
        Batch, Failure, FailureClass, Fields, IdSource, Outcome, Traffic,
        diff::{
            Actual,
            fields::{Field, TAGS, split_entry},
        },
    },
};

/// EC2 allows 200 filter values in a call.
const IDS_PER_CALL: usize = 200;

#[async_trait]
impl<K: Kind> Driver for Native<K> {
    fn definition(&self) -> Value {
        api::crd::definition::<K::Spec>(K::INFO.name, K::INFO.plural, K::INFO.description)
    }

    fn permissions(&self) -> Actions {
        let owned = |actions: &[&str]| actions.iter().map(|&action| action.to_owned()).collect();
        Actions { read: owned(K::PERMISSIONS.read), write: owned(K::PERMISSIONS.write) }
    }

    fn reads_in_batches(&self) -> bool {
        K::CAPABILITIES.id == IdSource::Aws
    }

    fn followed_outputs(&self) -> &'static [&'static str] {
        K::FOLLOWED_OUTPUTS
    }

    fn expected_outputs(&self, _: &Value) -> Vec<String> {
        K::OUTPUTS.iter().map(|&(name, _)| name.to_owned()).collect()
    }

    fn described_outputs(&self) -> &'static [(&'static str, &'static str)] {
        K::OUTPUTS
    }

    fn fields(&self, spec: &Value) -> Result<Fields, Failure> {
        Ok(fields_of::<K>(&typed(spec)?))
    }

    fn batch<'a>(&self, path: &'a str) -> &'a str {
        K::batch(path)
    }

    fn validate_update(&self, input: &UpdateInput<'_>) -> Vec<Batch> {
        let validate = |part: batches::Part| {
            let outcome = Outcome::of_call(validate_batch::<K>(&part.update(&input.update)));
            Batch { changes: part.changes, outcome }
        };
        batches::split::<K>(input).into_iter().map(validate).collect()
    }

    fn for_import(&self, listed: &mut Observed) -> Result<Vec<String>, String> {
        let mut resource = restore(listed).map_err(|failure| failure.message)?;
        let left_out = K::for_import(&mut resource)?;
        *listed = erase(resource).map_err(|failure| failure.message)?;
        Ok(left_out.into_iter().map(str::to_owned).collect())
    }

    fn relink(&self, spec: &Value, name_of: &mut NameOf<'_>) -> Result<Value, Failure> {
        let mut spec: K::Spec = typed(spec)?;
        for link in K::ref_slots(&mut spec) {
            if let Some(name) = link.target.id.as_deref().and_then(|id| name_of(link.kind, id)) {
                *link.target = Ref::to_name(name);
            }
        }
        untyped(&spec)
    }

    async fn scan(&self, aws: &Aws, tags: &[(&str, &str)]) -> Result<Scan, Failure> {
        match K::LISTING {
            Listing::ByTag => {
                let keep = |it: Resource<K::Spec>| it.meta.has_tags(tags).then(|| it.pack());
                list::<K, _>(aws, Query::Tags(tags), keep).await.map(Scan::Resources)
            }
            Listing::ByName => K::names(aws).await.map(Scan::Names),
        }
    }

    async fn read(&self, aws: &Aws, ids: &[String]) -> Result<Vec<Observed>, Failure> {
        let mut all = Vec::new();
        for batch in ids.chunks(IDS_PER_CALL) {
            let keep = |it: Resource<K::Spec>| batch.contains(&it.meta.id).then(|| erase(it));
            all.extend(list::<K, _>(aws, Query::Ids(batch), keep).await?);
        }
        Ok(all)
    }

    async fn find(
        &self,
        aws: &Aws,
        OwnerQuery { owner, names, .. }: OwnerQuery<'_>,
    ) -> Result<Vec<Observed>, Failure> {
        let mut found = match K::LISTING {
            Listing::ByTag => self.find_for_all(aws, &[owner.to_owned()]).await?,
            Listing::ByName => Vec::new(),
        };
        if K::LISTING == Listing::ByName || K::CAPABILITIES.id == IdSource::Caller {
            let mut others = names.to_vec();
            others.retain(|name| found.iter().all(|listed| listed.meta.id != *name));
            found.extend(self.read(aws, &others).await?);
        }
        Ok(found)
    }

    async fn find_for_all(&self, aws: &Aws, owners: &[String]) -> Result<Vec<Observed>, Failure> {
        let mut all = Vec::new();
        for batch in owners.chunks(IDS_PER_CALL) {
            let tags: Vec<_> = batch.iter().map(|owner| (ownership::OWNER, owner.as_str())).collect();
            let keep =
                |it: Resource<K::Spec>| tags.iter().any(|&tag| it.meta.has_tags(&[tag])).then(|| erase(it));
            all.extend(list::<K, _>(aws, Query::Tags(&tags), keep).await?);
        }
        Ok(all)
    }

    async fn inspect(
        &self,
        aws: &Aws,
        listed: &Observed,
        wanted: Option<&Value>,
    ) -> Result<(Observed, Actual), Failure> {
        let wanted: Option<K::Spec> = wanted.map(typed).transpose()?;
        let mut resource = restore(listed)?;
        K::align(&mut resource, wanted.as_ref());
        if !K::CAPABILITIES.listed_whole {
            K::inspect(aws, &mut resource, wanted.as_ref()).await?;
        }
        let mut fields = fields_of::<K>(&resource.spec);
        fields.add_tags(&resource.meta.tags);
        let unverifiable = resource.unverifiable.iter().map(|&path| path.to_owned()).collect();
        let deleted_principals =
            wanted.as_ref().map(|it| deleted_principals::<K>(it, &fields)).unwrap_or_default();
        let conflict = wanted.and_then(|wanted| K::conflict(&resource.spec, &wanted));
        let listed = erase(resource)?;
        let spec = listed.spec.clone();
        Ok((listed, Actual { fields, spec, unverifiable, conflict, deleted_principals, ..Actual::default() }))
    }

    async fn inspect_all(&self, aws: &Aws, listed: &Observed, wanted: &Value) -> Result<Actual, Failure> {
        let (listed, mut actual) = self.inspect(aws, listed, None).await?;
        if let Ok(wanted) = typed(wanted) {
            let mut resource = restore(&listed)?;
            actual.unportable = K::unportable(&resource.spec, &wanted);
            let names = K::portable(&mut resource, &wanted);
            actual.portable = members::members(&resource.spec);
            actual.portable.retain(|name, _| names.contains(&name.as_str()));
        }
        Ok(actual)
    }

    async fn read_access(
        &self,
        aws: &Aws,
        specs: BTreeMap<String, Value>,
    ) -> Result<BTreeMap<String, Fields>, Failure> {
        let wanted = specs.into_iter().filter_map(|(id, spec)| Some((id, typed(&spec).ok()?))).collect();
        let read = K::read_access(aws, wanted).await?;
        Ok(read.into_iter().map(|(id, spec)| (id, fields_of::<K>(&spec))).collect())
    }

    async fn traffic(&self, aws: &Aws, write: Proposal<'_>) -> Option<Traffic> {
        match restore(write.present) {
            Ok(present) => K::traffic(aws, &present, write).await,
            Err(failure) => Some(Traffic::unknown(write.paths(|_| true), &failure)),
        }
    }

    async fn prepare(&self, aws: &Aws, spec: &Value) -> Result<Value, Failure> {
        untyped(&K::prepare(aws, typed(spec)?).await?)
    }

    async fn create(&self, aws: &Aws, create: Create<'_, Value>) -> Outcome {
        let Create { spec, name, token, tags } = create;
        let call = async { K::create(aws, Create { spec: &typed(spec)?, name, token, tags }).await };
        Outcome::of_create_call(call.await)
    }

    async fn update(&self, aws: &Aws, input: UpdateInput<'_>) -> Vec<Batch> {
        let mut sent = Vec::new();
        for part in batches::split::<K>(&input) {
            let result = before(input.deadline, send_batch::<K>(aws, part.update(&input.update))).await;
            sent.push(Batch { changes: part.changes, outcome: Outcome::of_call(result) });
        }
        sent
    }

    async fn delete(&self, aws: &Aws, id: &str, _: &str, spec: &Value) -> Outcome {
        Outcome::of_call(K::delete(aws, id, typed(spec).ok().as_ref()).await)
    }
}

fn validate_batch<K: Kind>(update: &Update<'_, Value>) -> Result<(), Failure> {
    if tag_edit(update).is_some() {
        return Ok(());
    }
    let Update { wanted, present, changes, token } = *update;
    K::validate_update(&Update { wanted: &typed(wanted)?, present: &restore(present)?, changes, token })
}

async fn send_batch<K: Kind>(aws: &Aws, update: Update<'_, Value>) -> Result<(), Failure> {
    if let Some(edit) = tag_edit(&update) {
        return K::tag(aws, update.id(), &edit).await;
    }
    validate_batch::<K>(&update)?;
    let Update { wanted, present, changes, token } = update;
    K::update(aws, Update { wanted: &typed(wanted)?, present: &restore(present)?, changes, token }).await
}

fn deleted_principals<K: Kind>(wanted: &K::Spec, present: &Fields) -> BTreeMap<String, Vec<String>> {
    let affected = present.values.iter().filter(|(_, field)| principals::names_a_deleted_one(&field.value));
    let deleted = |(path, field): (&String, &Field)| {
        Some((path.clone(), principals::missing(fields_of::<K>(wanted).value(path)?, &field.value)))
    };
    affected.filter_map(deleted).collect()
}

/// What `keep` makes of each listed resource. AWS's filters take wildcards, so it has to check for the match again.
async fn list<K: Kind, Kept: Send>(
    aws: &Aws,
    query: Query<'_>,
    keep: impl Fn(Resource<K::Spec>) -> Option<Result<Kept, Failure>> + Sync,
) -> Result<Vec<Kept>, Failure> {
    let mut all = Vec::new();
    let mut emit = |resource| {
        all.extend(keep(resource).transpose()?);
        Ok(())
    };
    K::list(aws, query, &mut emit).await?;
    Ok(all)
}

/// The batch as an edit of tags, if that is what it is.
fn tag_edit(update: &Update<'_, Value>) -> Option<TagEdit> {
    let mut edit = TagEdit::default();
    for change in update.changes {
        let (_, key) = split_entry(&change.path).filter(|(map, _)| *map == TAGS)?;
        match change.text() {
            Some(value) => drop(edit.set.insert(key.to_owned(), value.to_owned())),
            None => edit.remove.push(key.to_owned()),
        }
    }
    Some(edit)
}

fn erase<Spec: Serialize>(resource: Resource<Spec>) -> Result<Observed, Failure> {
    Ok(Resource { spec: untyped(&resource.spec)?, meta: resource.meta, unverifiable: resource.unverifiable })
}

fn restore<Spec: DeserializeOwned>(listed: &Observed) -> Result<Resource<Spec>, Failure> {
    Ok(Resource::new(listed.meta.clone(), typed(&listed.spec)?))
}

fn typed<Spec: DeserializeOwned>(spec: &Value) -> Result<Spec, Failure> {
    api::parse_spec(spec).map_err(|message| Failure::new(FailureClass::Rejected, message))
}

fn untyped(spec: &impl Serialize) -> Result<Value, Failure> {
    serde_json::to_value(spec).map_err(|error| Failure::new(FailureClass::Rejected, error.to_string()))
}
