//! What the EC2 kinds do alike: filters, tags, ARNs and lists of security groups.

use std::collections::BTreeSet;

use aws_sdk_ec2::types::{Filter, ResourceType, Tag, TagSpecification};

use crate::{
    api::{Ref, Tags},
    aws::{Aws, required},
    kinds::{Link, Query, TagEdit},
    plan::{Failure, Found},
};

pub const PAGE_SIZE: i32 = 1000;

/// IDs go in a filter, where an unknown one is left out instead of failing the whole call.
pub fn filters(query: Query<'_>, id_filter: &str) -> Option<Vec<Filter>> {
    Some(match query {
        Query::Ids(ids) => vec![Filter::builder().name(id_filter).set_values(Some(ids.to_vec())).build()],
        Query::Tags(tags) => tag_filters(tags),
    })
}

pub fn tag_filters(tags: &[(&str, &str)]) -> Vec<Filter> {
    tags.iter()
        .map(|(key, value)| Filter::builder().name(format!("tag:{key}")).values(*value).build())
        .collect()
}

/// A live resource with this ID and these tags.
pub fn found(aws: &Aws, kind: &ResourceType, id: Option<&str>, tags: &[Tag]) -> Result<Found, Failure> {
    let id = required(id, "an ID")?;
    let (partition, region, account) = (aws.partition(), aws.region(), aws.account());
    let pairs = tags.iter().filter_map(|tag| Some((tag.key()?, tag.value().unwrap_or_default())));
    Ok(Found {
        id: id.to_owned(),
        arn: Some(format!("arn:{partition}:ec2:{region}:{account}:{}/{id}", kind.as_str())),
        tags: pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
        ..Found::default()
    })
}

pub fn tag_specification(kind: ResourceType, tags: &Tags) -> TagSpecification {
    TagSpecification::builder().resource_type(kind).set_tags(Some(sdk_tags(tags))).build()
}

pub async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
    // Removals go first, to make room at the limit of 50. DeleteTags without tags would remove all.
    if !edit.remove.is_empty() {
        let keys = edit.remove.iter().map(|key| Tag::builder().key(key).build()).collect();
        let call = aws.ec2.delete_tags().resources(id).set_tags(Some(keys));
        aws.write("ec2:DeleteTags", call.send()).await?;
    }
    if !edit.set.is_empty() {
        let call = aws.ec2.create_tags().resources(id).set_tags(Some(sdk_tags(&edit.set)));
        aws.write("ec2:CreateTags", call.send()).await?;
    }
    Ok(())
}

pub fn group_links(groups: &mut Option<Vec<Ref>>) -> impl Iterator<Item = Link<'_>> {
    groups.iter_mut().flatten().map(|group| Link::at_create("SecurityGroup", group))
}

/// The IDs in resolved references, each once and in one order.
pub fn ids(targets: &[Ref]) -> Vec<String> {
    let distinct: BTreeSet<_> = targets.iter().map(Ref::as_str).collect();
    distinct.into_iter().map(str::to_owned).collect()
}

fn sdk_tags(tags: &Tags) -> Vec<Tag> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect()
}
