//! The objects that a rule applies to. S3 spells a filter by how many conditions it has.

use aws_sdk_s3::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{api::Tags, plan::Failure};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Filter {
    /// What an object's key starts with.
    #[schemars(length(max = 1024))]
    prefix: Option<String>,
    /// Tags that an object has, all of them.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 10))]
    tags: Tags,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SizedFilter {
    #[serde(flatten)]
    filter: Filter,
    /// A size in bytes that an object is above.
    #[schemars(range(min = 0))]
    object_size_greater_than: Option<i64>,
    /// A size in bytes that an object is below.
    #[schemars(range(min = 1))]
    object_size_less_than: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exclusions {
    /// An object whose key starts with any of these is left out.
    #[serde(default)]
    #[schemars(length(max = 100), inner(length(max = 1024)))]
    prefixes: Vec<String>,
    /// An object with any of these tags is left out.
    #[serde(default)]
    #[schemars(length(max = 100))]
    tags: Vec<ExcludedTag>,
}

/// One tag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct ExcludedTag {
    /// Its key.
    key: String,
    /// Its value.
    value: String,
}

impl Exclusions {
    /// `None` for a filter that excludes nothing.
    pub fn from_sdk(filter: &sdk::ReplicationRuleFilter) -> Option<Self> {
        let not = filter.not().or_else(|| filter.and()?.not())?;
        let prefixes = not.prefix.iter().chain(not.or().into_iter().flat_map(|any| any.prefixes()));
        let tags = not.tag.iter().chain(not.or().into_iter().flat_map(|any| any.tags()));
        Some(Self {
            prefixes: prefixes.cloned().collect(),
            tags: tags.map(|tag| ExcludedTag { key: tag.key.clone(), value: tag.value.clone() }).collect(),
        })
    }

    fn to_sdk(&self) -> Result<Option<sdk::ReplicationRuleNotOperator>, Failure> {
        let tags = self.tags.iter().map(|tag| sdk::Tag::builder().key(&tag.key).value(&tag.value).build());
        let (mut prefixes, mut tags) = (self.prefixes.clone(), tags.collect::<Result<Vec<_>, _>>()?);
        let not = sdk::ReplicationRuleNotOperator::builder();
        Ok(match prefixes.len() + tags.len() {
            0 => None,
            1 => Some(not.set_prefix(prefixes.pop()).set_tag(tags.pop()).build()),
            _ => {
                let any = sdk::ReplicationRuleOrOperator::builder()
                    .set_prefixes(Some(prefixes))
                    .set_tags(Some(tags));
                Some(not.or(any.build()).build())
            }
        })
    }
}

impl Filter {
    fn new(prefix: Option<String>, tags: impl IntoIterator<Item = sdk::Tag>) -> Self {
        Self { prefix, tags: tags.into_iter().map(|tag| (tag.key, tag.value)).collect() }
    }

    pub fn has_tags(&self) -> bool {
        !self.tags.is_empty()
    }

    fn prefix(&self) -> Option<String> {
        self.prefix.clone().filter(|prefix| !prefix.is_empty())
    }

    fn conditions(&self) -> usize {
        self.prefix().iter().count() + self.tags.len()
    }

    /// An old rule has a bare prefix instead of a filter.
    pub fn from_sdk(filter: Option<sdk::ReplicationRuleFilter>, bare_prefix: Option<String>) -> Self {
        match filter {
            None => Self::new(bare_prefix, None),
            Some(sdk::ReplicationRuleFilter { and: Some(all), .. }) => {
                Self::new(all.prefix, all.tags.unwrap_or_default())
            }
            Some(one) => Self::new(one.prefix, one.tag),
        }
    }

    pub fn to_sdk(&self, exclusions: Option<&Exclusions>) -> Result<sdk::ReplicationRuleFilter, Failure> {
        let (filter, mut tags) = (sdk::ReplicationRuleFilter::builder(), tags_to_sdk(&self.tags)?);
        let not = exclusions.map(Exclusions::to_sdk).transpose()?.flatten();
        let filter = match self.conditions() + not.iter().count() {
            0 => filter.prefix(""),
            1 => filter.set_prefix(self.prefix()).set_tag(tags.pop()).set_not(not),
            _ => {
                let all = sdk::ReplicationRuleAndOperator::builder().set_not(not);
                filter.and(all.set_prefix(self.prefix()).set_tags(Some(tags)).build())
            }
        };
        Ok(filter.build())
    }
}

impl SizedFilter {
    pub fn has_tags(&self) -> bool {
        self.filter.has_tags()
    }

    /// An old rule has a bare prefix instead of a filter.
    pub fn from_sdk(filter: Option<sdk::LifecycleRuleFilter>, bare_prefix: Option<String>) -> Self {
        match filter {
            None => Self { filter: Filter::new(bare_prefix, None), ..Self::default() },
            Some(sdk::LifecycleRuleFilter { and: Some(all), .. }) => Self {
                filter: Filter::new(all.prefix, all.tags.unwrap_or_default()),
                object_size_greater_than: all.object_size_greater_than,
                object_size_less_than: all.object_size_less_than,
            },
            Some(one) => Self {
                filter: Filter::new(one.prefix, one.tag),
                object_size_greater_than: one.object_size_greater_than,
                object_size_less_than: one.object_size_less_than,
            },
        }
    }

    pub fn to_sdk(&self) -> Result<sdk::LifecycleRuleFilter, Failure> {
        let (above, below) = (self.object_size_greater_than, self.object_size_less_than);
        let (filter, mut tags) = (sdk::LifecycleRuleFilter::builder(), tags_to_sdk(&self.filter.tags)?);
        let filter = match self.filter.conditions() + above.iter().chain(&below).count() {
            0 => filter.prefix(""),
            1 => filter
                .set_prefix(self.filter.prefix())
                .set_tag(tags.pop())
                .set_object_size_greater_than(above)
                .set_object_size_less_than(below),
            _ => filter.and(
                sdk::LifecycleRuleAndOperator::builder()
                    .set_prefix(self.filter.prefix())
                    .set_tags(Some(tags))
                    .set_object_size_greater_than(above)
                    .set_object_size_less_than(below)
                    .build(),
            ),
        };
        Ok(filter.build())
    }
}

pub fn tags_to_sdk(tags: &Tags) -> Result<Vec<sdk::Tag>, Failure> {
    tags.iter().map(|(key, value)| Ok(sdk::Tag::builder().key(key).value(value).build()?)).collect()
}
