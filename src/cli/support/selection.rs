//! Which objects a command is about, said the way kubectl says it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::bail;

use super::cluster::{self, Cluster};
use crate::{
    api::{GROUP, Key, KindName, Object},
    kinds::Registry,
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
    /// Only these kinds [default: all]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    kinds: Vec<String>,
}

impl KindArgs {
    /// The kinds that were named; none stands for all.
    pub fn named(&self, kinds: &Registry) -> anyhow::Result<Vec<KindName>> {
        self.kinds.iter().map(|text| kind_named(kinds, text)).collect()
    }

    pub fn chosen(&self, kinds: &Registry) -> anyhow::Result<Registry> {
        let named = self.named(kinds)?;
        Ok(kinds.only(|kind| named.is_empty() || named.contains(kind)))
    }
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

/// A kind by its name or plural, in any letter case and with or without the group.
pub fn kind_named(kinds: &Registry, text: &str) -> anyhow::Result<KindName> {
    let lower = text.trim().to_lowercase();
    let bare = lower.strip_suffix(GROUP).and_then(|rest| rest.strip_suffix('.')).unwrap_or(&lower);
    match kinds.iter().find(|kind| kind.plural() == bare || kind.name().eq_ignore_ascii_case(bare)) {
        Some(kind) => Ok(kind.name().clone()),
        None => {
            let names: Vec<&str> = kinds.iter().map(|kind| &**kind.name()).collect();
            bail!("there is no kind {text:?}; there are {}", names.join(", "))
        }
    }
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
