//! Which objects a command is about, said the way kubectl says it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::bail;
use wildmatch::WildMatch;

use super::cluster::{self, Cluster};
use crate::{
    api::{GROUP, Key, KindName, Object},
    kinds::{Registry, explain_missing, generated::catalogue},
};

#[derive(clap::Args)]
#[group(id = "selection")]
pub struct Args {
    /// Only these objects, or all of a kind
    #[arg(value_name = "KIND[/NAME]", value_parser = Pattern::parse)]
    pub patterns: Vec<Pattern>,
    /// Look in every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only objects with these labels, such as team=web
    #[arg(short = 'l', long)]
    selector: Option<String>,
    #[command(flatten)]
    pub cluster: cluster::Args,
}

#[derive(clap::Args)]
pub struct KindArgs {
    /// Only these kinds. May hold * [default: the native ones; a controller also takes each installed one]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    kinds: Vec<String>,
}

impl KindArgs {
    pub fn is_given(&self) -> bool {
        !self.kinds.is_empty()
    }

    /// The kinds that were named, or else all of `known`.
    pub fn chosen(&self, known: &Registry) -> anyhow::Result<Registry> {
        if self.is_given() { kinds_matching(known, &self.kinds) } else { Ok(known.clone()) }
    }
}

/// The kinds of `known` and of the catalogue that these names, types or patterns stand for.
pub fn kinds_matching(known: &Registry, texts: &[String]) -> anyhow::Result<Registry> {
    let (mut all, mut named) = (known.clone(), BTreeSet::new());
    for text in texts.iter().map(|text| text.trim()) {
        let pattern = WildMatch::new_case_insensitive(text);
        let of_known =
            known.iter().filter(|kind| pattern.matches(kind.name())).map(|kind| kind.name().clone());
        let mut matched = Vec::from_iter(of_known.chain(find_kind(known, text)));
        let is_meant = |entry: &catalogue::Entry| {
            entry.is_called(text) || pattern.matches(&entry.kind) || pattern.matches(entry.type_name)
        };
        for entry in catalogue::entries().filter(is_meant) {
            matched.push(entry.kind.as_str().into());
            if all.get(&entry.kind).is_none() {
                all.insert(Arc::new(entry.load().map_err(anyhow::Error::msg)?));
            }
        }
        if matched.is_empty() {
            bail!(explain_missing(text));
        }
        named.extend(matched);
    }
    Ok(all.only(|kind| named.contains(kind)))
}

#[derive(Clone, Debug)]
pub struct Pattern {
    /// As it was typed, until `resolve`.
    kind: KindName,
    name: Option<String>,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (kind, name) = text.split_once('/').map_or((text, None), |(kind, name)| (kind, Some(name)));
        Ok(Self { kind: kind.into(), name: name.map(str::to_lowercase) })
    }

    pub fn resolve(&self, kinds: &Registry) -> anyhow::Result<Self> {
        Ok(Self { kind: kind_named(kinds, &self.kind)?, name: self.name.clone() })
    }

    pub fn names_an_object(&self) -> bool {
        self.name.is_some()
    }

    pub fn matches(&self, key: &Key) -> bool {
        // With -A, objects are shown as KIND/NAMESPACE/NAME, so that is understood too.
        let is_named =
            |name: &String| *name == key.name || *name == format!("{}/{}", key.namespace, key.name);
        self.kind == key.kind && self.name.as_ref().is_none_or(is_named)
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.kind)?;
        self.name.iter().try_for_each(|name| write!(formatter, "/{name}"))
    }
}

/// One of these kinds. An error says why it is not among them.
pub fn kind_named(kinds: &Registry, text: &str) -> anyhow::Result<KindName> {
    let missing =
        || explain_missing(catalogue::find(&without_group(text)).as_ref().map_or(text, |entry| &entry.kind));
    find_kind(kinds, text).ok_or_else(|| anyhow::Error::msg(missing()))
}

/// A kind by its name or plural, in any letter case and with or without the group.
fn find_kind(kinds: &Registry, text: &str) -> Option<KindName> {
    let bare = without_group(text);
    let found = kinds.iter().find(|kind| kind.plural() == bare || kind.name().eq_ignore_ascii_case(&bare));
    found.map(|kind| kind.name().clone())
}

fn without_group(text: &str) -> String {
    let lower = text.trim().to_lowercase();
    lower.strip_suffix(GROUP).and_then(|rest| rest.strip_suffix('.')).unwrap_or(&lower).to_owned()
}

pub struct Selection {
    pub kinds: Registry,
    /// `None` for all.
    pub namespace: Option<String>,
    pub keys: BTreeSet<Key>,
    /// All that the namespace holds, selected or not.
    pub objects: BTreeMap<Key, Object>,
}

impl Selection {
    pub async fn read(cluster: &Cluster, args: &Args) -> anyhow::Result<Self> {
        let patterns = args.patterns.iter().map(|pattern| pattern.resolve(&cluster.kinds));
        let patterns = patterns.collect::<anyhow::Result<Vec<_>>>()?;
        let namespace = Some(cluster.namespace.clone()).filter(|_| !args.all_namespaces);
        let objects = cluster.objects(namespace.as_deref(), None).await?;
        let keys =
            |objects: &[Object]| objects.iter().map(|object| object.key.clone()).collect::<BTreeSet<_>>();
        let mut keys = match &args.selector {
            Some(selector) => keys(&cluster.objects(namespace.as_deref(), Some(selector)).await?),
            None => keys(&objects),
        };
        keys.retain(|key| patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(key)));
        let objects = objects.into_iter().map(|object| (object.key.clone(), object)).collect();
        let selection = Self { kinds: cluster.kinds.clone(), namespace, keys, objects };
        for pattern in patterns.iter().filter(|pattern| pattern.name.is_some()) {
            if !selection.keys.iter().any(|key| pattern.matches(key)) {
                bail!("there is no {pattern} {}", selection.place());
            }
        }
        Ok(selection)
    }

    pub fn selected(&self) -> impl Iterator<Item = &Object> {
        self.keys.iter().filter_map(|key| self.objects.get(key))
    }

    pub fn place(&self) -> String {
        self.namespace
            .as_ref()
            .map_or("in any namespace".to_owned(), |name| format!("in the namespace {name}"))
    }

    pub fn name(&self, key: &Key) -> String {
        name_in(self.namespace.as_deref(), key)
    }
}

/// An object's name, with its namespace unless that is this one.
pub fn name_in(namespace: Option<&str>, key: &Key) -> String {
    if namespace == Some(&key.namespace) { format!("{}/{}", key.kind, key.name) } else { key.to_string() }
}
