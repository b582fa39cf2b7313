//! Each object's state, its place in the tree, and what it is really waiting for.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::Serialize;

use crate::{
    api::{self, CommonSpec, ConditionType, Key, Object, Reason, State},
    cli::support::selection::Selection,
    kinds::Registry,
};

#[derive(Clone, PartialEq, Serialize)]
pub struct Standing {
    #[serde(flatten)]
    pub key: Key,
    pub state: State,
    pub reason: String,
    pub message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    #[serde(flatten)]
    pub standing: Standing,
    pub id: Option<String>,
    pub drifted: bool,
    pub refers_to: BTreeSet<Key>,
    /// The object at the end of the chain that this one waits for.
    pub root_cause: Option<Standing>,
    /// Of the objects that have to exist first, the one that it is drawn under.
    #[serde(skip)]
    pub parent: Option<Key>,
}

/// The objects that this one refers to, each with whether it has to exist first.
pub fn parents(kinds: &Registry, object: &Object) -> Vec<(Key, bool)> {
    let spec = object.spec.unpack();
    let references = kinds.get(&object.key.kind).and_then(|kind| kind.references(&spec).ok());
    let referred_to =
        references.into_iter().flatten().map(|reference| (reference.key(&object.key), reference.at_create));
    let depends_on = api::parse_spec::<CommonSpec>(&spec).unwrap_or_default().depends_on;
    let depended_on = depends_on.into_iter().filter_map(|other| {
        let namespace = other.namespace.unwrap_or_else(|| object.key.namespace.clone());
        Some((Key { kind: kinds.get(&other.kind)?.name().clone(), namespace, name: other.name }, true))
    });
    referred_to.chain(depended_on).filter(|(key, _)| *key != object.key).collect()
}

impl Standing {
    pub fn of(object: &Object) -> Self {
        let is_current = object.status.observed_generation == object.generation;
        let (reason, message) = match object.status.condition(ConditionType::Ready).filter(|_| is_current) {
            Some(ready) => (ready.reason.clone(), ready.message.clone()),
            None => ("Pending".to_owned(), "no controller has seen this version yet".to_owned()),
        };
        Self { key: object.key.clone(), state: object.state(), reason, message }
    }
}

pub fn nodes(selection: &Selection) -> Vec<Node> {
    let links: BTreeMap<&Key, Vec<(Key, bool)>> =
        selection.objects.iter().map(|(key, object)| (key, parents(&selection.kinds, object))).collect();
    let places = places(&links, &selection.keys);
    let mut nodes: Vec<Node> = selection
        .selected()
        .map(|object| Node {
            standing: Standing::of(object),
            id: object.status.id.clone(),
            drifted: !object.status.drift.is_empty(),
            refers_to: links.get(&object.key).into_iter().flatten().map(|(key, _)| key.clone()).collect(),
            root_cause: root_cause(object, selection),
            parent: places.get(&object.key).and_then(|parent| parent.cloned()),
        })
        .collect();
    nodes.sort_by_key(|node| {
        (node.standing.key.namespace.clone(), selection.kinds.position(&node.standing.key.kind))
    });
    nodes
}

/// Level by level, so that each goes under the deepest of its parents. Members of a cycle get no place.
fn places<'a>(
    links: &'a BTreeMap<&Key, Vec<(Key, bool)>>,
    shown: &BTreeSet<Key>,
) -> BTreeMap<&'a Key, Option<&'a Key>> {
    let (mut places, mut levels) = (BTreeMap::new(), BTreeMap::new());
    for level in 0usize.. {
        let unplaced = links.iter().filter(|(key, _)| shown.contains(key) && !places.contains_key(**key));
        let placed_now: Vec<(&Key, Option<&Key>)> = unplaced
            .filter_map(|(&key, parents)| {
                let needed = parents.iter().filter(|(parent, first)| *first && shown.contains(parent));
                let needed: Option<Vec<(usize, &Key)>> =
                    needed.map(|(it, _)| Some((*levels.get(it)?, it))).collect();
                Some((
                    key,
                    needed?.into_iter().rev().max_by_key(|(level, _)| *level).map(|(_, parent)| parent),
                ))
            })
            .collect();
        if placed_now.is_empty() {
            break;
        }
        levels.extend(placed_now.iter().map(|&(key, _)| (key, level)));
        places.extend(placed_now);
    }
    places
}

/// Follows waits to an object that waits for no other; to one that has stalled, if there is one.
pub fn root_cause(start: &Object, selection: &Selection) -> Option<Standing> {
    let (mut seen, mut queue, mut ends) = (BTreeSet::from([&start.key]), VecDeque::from([start]), Vec::new());
    while let Some(object) = queue.pop_front() {
        let awaited = awaited(object, selection);
        if awaited.is_empty() && object.key != start.key {
            ends.push(Standing::of(object));
        }
        queue.extend(awaited.into_iter().filter(|other| seen.insert(&other.key)));
    }
    ends.into_iter().min_by_key(|end| end.state != State::Stalled)
}

fn awaited<'a>(object: &Object, selection: &'a Selection) -> Vec<&'a Object> {
    let objects = &selection.objects;
    let is_current = object.status.observed_generation == object.generation;
    match object.status.condition(ConditionType::Ready).filter(|_| is_current) {
        Some(ready) if ready.is_any(&[Reason::WaitingForReference, Reason::WaitingForDependency]) => {
            let parents =
                parents(&selection.kinds, object).into_iter().filter_map(|(key, _)| objects.get(&key));
            parents.filter(|parent| parent.state() != State::Ready).collect()
        }
        Some(ready) if ready.is(Reason::WaitingForDependants) => {
            let uses = |other: &&Object| {
                other.status.all_uses().any(|used| object.status.ids().any(|id| id == used))
            };
            objects.values().filter(uses).filter(|other| other.state() != State::Ready).collect()
        }
        _ => Vec::new(),
    }
}
