//! What roles, policies and instance profiles have in common.

use aws_sdk_iam::types::Tag;

use crate::{
    api::Tags,
    kinds::native::kind::Query,
    plan::{Capabilities, Failure, FailureClass, ResourceMeta},
};

pub const MISSING: &str = "NoSuchEntity";
/// How IAM refuses to delete what still has parts.
pub const CONFLICT: &str = "DeleteConflict";
pub const PAGE_SIZE: i32 = 1000;
/// IAM also allows commas, but not in the tag that has to hold the name.
pub const NAME_PATTERN: &str = "^[A-Za-z0-9_+=.@-]+$";
pub const PATH_PATTERN: &str = "^/([!-~]+/)?$";

pub const CAPABILITIES: Capabilities = Capabilities { global: true, ..Capabilities::NAME_AS_ID };

pub fn names_in(query: Query<'_>) -> Result<&[String], Failure> {
    match query {
        Query::Ids(names) => Ok(names),
        Query::Tags(_) => Err(Failure::new(FailureClass::Rejected, "IAM cannot list by tag")),
    }
}

/// `name` is the one asked for: IAM ignores case, so its holder may spell it otherwise.
pub fn found(name: &str, arn: &str, unique_id: &str, tags: &[Tag]) -> ResourceMeta {
    let mut found = ResourceMeta {
        id: name.to_owned(),
        name: Some(name.to_owned()),
        arn: Some(arn.to_owned()),
        fingerprint: Some(unique_id.to_owned()),
        tags: tags.iter().map(|tag| (tag.key.clone(), tag.value.clone())).collect(),
        ..ResourceMeta::default()
    };
    found.output("uniqueId", Some(unique_id));
    found
}

pub fn sdk_tags(tags: &Tags) -> Result<Option<Vec<Tag>>, Failure> {
    let tags = tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build());
    let tags = tags.collect::<Result<_, _>>();
    tags.map(Some).map_err(|error| Failure::new(FailureClass::Rejected, error.to_string()))
}
