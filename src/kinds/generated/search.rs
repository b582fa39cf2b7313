//! Finding a resource without its ID. A listing gives little but identifiers, so each candidate has to be read.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::{
    calls,
    fields::{self, Leaf},
    kind::Generated,
    likeness::Reducer,
    outputs,
    paths::{self, PROPERTIES},
    spec::Spec,
};
use crate::{
    api::ownership,
    aws::Aws,
    kinds::{driver::OwnerQuery, resource::Observed},
    plan::{Failure, FailureClass, FoundAs, ResourceMeta},
};

/// How long it is trusted that a resource is somebody else's. Every read of it starts that time again.
const REMEMBERED: Duration = Duration::from_hours(1);
const READS_AT_ONCE: usize = 4;
/// How long a listing is kept for other objects' first searches.
const LISTING_KEPT: Duration = Duration::from_mins(1);

/// The listings that are under way or kept, so that many objects share one.
#[derive(Default)]
pub struct Listings(Mutex<BTreeMap<String, std::sync::Weak<SharedListing>>>);

/// When it began, and what it found.
type SharedListing = tokio::sync::Mutex<Option<(Instant, Arc<Vec<Candidate>>)>>;

/// An identifier, and what a read of it showed or why none could be made.
type Candidate = (String, Result<Summary, String>);

#[derive(Serialize, Deserialize)]
struct Summary {
    read_at: Timestamp,
    owner: Option<String>,
    name: Option<String>,
    /// Kept only where there are no tags to go by.
    model: Value,
}

impl Generated {
    pub(super) async fn read_one(&self, aws: &Aws, id: &str) -> Result<Option<Observed>, Failure> {
        let Some(model) = calls::get(aws, &self.descriptor, id).await? else { return Ok(None) };
        // It is filed under the ID that was asked for, however AWS spells that.
        let found = Observed::new(outputs::meta(&self.descriptor, id, &model), json!({PROPERTIES: model}));
        if !self.descriptor.is_caller_named() || !self.descriptor.ownership.has_tags() {
            aws.memo().remember(self.memo_key(id), &self.summary(&found));
        }
        Ok(Some(found))
    }

    pub(super) async fn search(&self, aws: &Aws, query: OwnerQuery<'_>) -> Result<Vec<Observed>, Failure> {
        let spec = Spec::of(query.spec)?;
        let names = if query.names.is_empty() { vec![None] } else { query.names.iter().map(Some).collect() };
        let ids: Option<Vec<String>> = names.iter().map(|&name| self.identifier(&spec, name)).collect();
        let Some(ids) = ids else { return self.search_listing(aws, query, &spec).await };
        let mut all = Vec::new();
        for (id, name) in ids.iter().zip(names) {
            if let Some(mut found) = self.read_one(aws, id).await? {
                (found.meta.found_as, found.meta.name) = (FoundAs::Occupant, name.cloned());
                all.push(found);
            }
        }
        Ok(all)
    }

    /// The identifier that a create would give, where the spec and the name decide it.
    pub(super) fn identifier(&self, spec: &Spec, name: Option<&String>) -> Option<String> {
        let name_property = self.descriptor.name.as_ref().map(|name| &name.property);
        let part = |path: &String| match name.filter(|_| name_property == Some(path)) {
            Some(name) => Some(name.clone()),
            None => paths::text(paths::get(&spec.properties, path)?),
        };
        Some(self.descriptor.identifier.iter().map(part).collect::<Option<Vec<_>>>()?.join("|"))
    }

    async fn search_listing(
        &self,
        aws: &Aws,
        query: OwnerQuery<'_>,
        spec: &Spec,
    ) -> Result<Vec<Observed>, Failure> {
        let Some(listing) = &self.descriptor.listing else { return Ok(Vec::new()) };
        let Some(parent) =
            given(spec, &listing.parents).filter(|it| listing.parents.is_empty() || !it.is_empty())
        else {
            return Ok(Vec::new());
        };
        let mut all = Vec::new();
        for (id, summary) in self.candidates(aws, spec, parent, query.max_age).await?.iter() {
            match summary {
                Err(why) => {
                    let meta = ResourceMeta {
                        id: id.clone(),
                        found_as: FoundAs::Unreadable(why.clone()),
                        ..ResourceMeta::default()
                    };
                    all.push(Observed::new(meta, Value::Null));
                }
                // What is remembered only says which are worth a fresh read.
                Ok(summary) if self.fit(query, spec, id, summary).is_some() => {
                    let Some(mut found) = self.read_one(aws, id).await? else { continue };
                    if let Some(found_as) = self.fit(
                        query,
                        spec,
                        id,
                        &Summary { model: found.spec[PROPERTIES].clone(), ..self.summary(&found) },
                    ) {
                        found.meta.found_as = found_as;
                        all.push(found);
                    }
                }
                Ok(_) => {}
            }
        }
        Ok(all)
    }

    /// What a resource has to do with this search, if anything.
    fn fit(&self, query: OwnerQuery<'_>, spec: &Spec, id: &str, summary: &Summary) -> Option<FoundAs> {
        // A name that is part of the ID is unique, and some handlers would take its holder over.
        let has_our_name =
            summary.name.as_ref().is_some_and(|name| query.names.contains(name) && id.contains(name));
        if has_our_name && !self.stands_elsewhere(spec, id, &summary.model) {
            return Some(FoundAs::Occupant);
        }
        if self.descriptor.ownership.has_tags() {
            return (summary.owner.as_deref() == Some(query.owner)).then_some(FoundAs::Asked);
        }
        let is_like = |one: &str, other: &str| {
            one.trim_end_matches('.').eq_ignore_ascii_case(other.trim_end_matches('.'))
        };
        let has_other_name = summary.name.as_ref().is_some_and(|name| {
            !query.names.is_empty() && !query.names.iter().any(|ours| is_like(ours, name))
        });
        if has_other_name { None } else { self.likeness(spec, &summary.model) }
    }

    /// Whether its ID holds another parent or type than the spec gives, so that both may have one name.
    fn stands_elsewhere(&self, spec: &Spec, id: &str, model: &Value) -> bool {
        let mut reducer = Reducer::new(&self.descriptor);
        reducer.ignores_case = true;
        fields::leaves(&self.descriptor, &spec.properties).into_iter().any(|Leaf { path, shape, value }| {
            let read = paths::get(model, &path);
            self.descriptor.is_fixed(&path)
                && value.is_string()
                && read.and_then(Value::as_str).is_some_and(|read| !read.is_empty() && id.contains(read))
                && reducer.member(&path, shape, value, read).as_ref() != Some(value)
        })
    }

    /// A lookalike agrees with the spec in all that is fixed or is called a name, as far as a read shows it.
    fn likeness(&self, spec: &Spec, model: &Value) -> Option<FoundAs> {
        let mut reducer = Reducer::new(&self.descriptor);
        reducer.ignores_case = true;
        let mut is_exact = true;
        for Leaf { path, shape, value } in fields::leaves(&self.descriptor, &spec.properties) {
            let (Some(sent), read) = (spec.reveal(value), paths::get(model, &path)) else { continue };
            if reducer.member(&path, shape, &sent, read).as_ref() != Some(&sent) {
                is_exact = false;
                if read.is_some() && (self.descriptor.is_fixed(&path) || paths::last(&path) == "Name") {
                    return None;
                }
            }
        }
        Some(FoundAs::Lookalike { is_exact })
    }

    /// From a listing that began at most `max_age` before this call did.
    async fn candidates(
        &self,
        aws: &Aws,
        spec: &Spec,
        parent: Map<String, Value>,
        max_age: Duration,
    ) -> Result<Arc<Vec<Candidate>>, Failure> {
        // Some types want the parent that is in their identifier, and do not say so.
        let undeclared =
            given(spec, &self.descriptor.identifier).filter(|it| parent.is_empty() && !it.is_empty());
        let asked_at = Instant::now();
        let shared = self.listings.join(json!([aws.account(), aws.region(), parent, undeclared]).to_string());
        let mut last = shared.lock().await;
        if let Some((began, candidates)) = &*last {
            // What could not be read then may be readable now.
            let is_whole = candidates.iter().all(|(_, summary)| summary.is_ok());
            let max_age = if is_whole { max_age.min(LISTING_KEPT) } else { Duration::ZERO };
            if *began + max_age > asked_at {
                return Ok(Arc::clone(candidates));
            }
        }
        let began = Instant::now();
        let ids = match (calls::list(aws, &self.descriptor, &parent).await, undeclared) {
            (Err(failure), Some(parent)) if failure.class == FailureClass::Rejected => {
                calls::list(aws, &self.descriptor, &parent).await
            }
            (listed, _) => listed,
        };
        let candidates = match ids {
            Err(failure)
                if failure.has_code("InvalidRequestException")
                    || failure.has_code("UnsupportedActionException") =>
            {
                vec![(String::new(), Err(failure.to_string()))]
            }
            ids => {
                let reads = stream::iter(ids?).map(|id| self.candidate(aws, id)).buffered(READS_AT_ONCE);
                reads.try_collect::<Vec<_>>().await?.into_iter().flatten().collect()
            }
        };
        keep_for_a_while(Arc::clone(&shared));
        Ok(Arc::clone(&last.insert((began, Arc::new(candidates))).1))
    }

    /// `None` for one that is listed, and gone.
    async fn candidate(&self, aws: &Aws, id: String) -> Result<Option<Candidate>, Failure> {
        let is_fresh = |summary: &Summary| summary.read_at + REMEMBERED > Timestamp::now();
        if let Some(summary) = aws.memo().recall(&self.memo_key(&id)).filter(is_fresh) {
            return Ok(Some((id, Ok(summary))));
        }
        match self.read_one(aws, &id).await {
            Ok(found) => Ok(found.map(|found| (id, Ok(self.summary(&found))))),
            Err(failure) if failure.is_transient() => Err(failure),
            Err(failure) => Ok(Some((id.clone(), Err(format!("{id} cannot be read: {failure}"))))),
        }
    }

    fn summary(&self, found: &Observed) -> Summary {
        Summary {
            read_at: Timestamp::now(),
            owner: found.meta.tag(ownership::OWNER).map(str::to_owned),
            name: found.meta.name.clone(),
            model: if self.descriptor.ownership.has_tags() {
                Value::Null
            } else {
                found.spec[PROPERTIES].clone()
            },
        }
    }

    fn memo_key(&self, id: &str) -> String {
        format!("{} {id}", self.name)
    }
}

impl Listings {
    fn join(&self, key: String) -> Arc<SharedListing> {
        let mut all = self.0.lock();
        all.retain(|_, listing| listing.strong_count() > 0);
        let shared = all.get(&key).and_then(std::sync::Weak::upgrade).unwrap_or_default();
        all.insert(key, Arc::downgrade(&shared));
        shared
    }
}

fn keep_for_a_while(listing: Arc<SharedListing>) {
    tokio::spawn(async move {
        tokio::time::sleep(LISTING_KEPT).await;
        drop(listing);
    });
}

/// Those of these properties that the spec gives; `None` while one of them is not resolved.
fn given(spec: &Spec, names: &[String]) -> Option<Map<String, Value>> {
    let present = names.iter().filter_map(|name| Some((name, spec.properties.get(name)?)));
    present.map(|(name, value)| Some((name.clone(), spec.reveal(value)?))).collect()
}
