//! A group's tags, each of which says whether instances get it too.

use aws_sdk_autoscaling::types::{Tag, builders::TagBuilder};

use super::read;
use crate::{
    api::Tags,
    aws::Aws,
    kinds::native::kind::TagEdit,
    plan::{Change, Failure},
};

pub fn to_sdk(group: &str, tags: &Tags, propagate: bool) -> Vec<Tag> {
    tags.iter()
        .map(|(key, value)| tag(group, key).value(value).propagate_at_launch(propagate).build())
        .collect()
}

pub async fn edit(aws: &Aws, group: &str, edit: &TagEdit, propagate: bool) -> Result<(), Failure> {
    let set = || async {
        let call =
            aws.autoscaling.create_or_update_tags().set_tags(Some(to_sdk(group, &edit.set, propagate)));
        aws.write("autoscaling:CreateOrUpdateTags", call.send()).await.map(drop)
    };
    let remove = || async {
        let keys = edit.remove.iter().map(|key| tag(group, key).build()).collect();
        let call = aws.autoscaling.delete_tags().set_tags(Some(keys));
        aws.write("autoscaling:DeleteTags", call.send()).await.map(drop)
    };
    edit.apply(set, remove).await
}

pub async fn propagate(aws: &Aws, group: &str, changes: &[Change]) -> Result<(), Failure> {
    let mut due = TagEdit::default();
    for change in changes {
        let Some(key) = change.key().map(str::to_owned) else { continue };
        match change.text() {
            Some(value) => drop(due.set.insert(key, value.to_owned())),
            None => due.remove.push(key),
        }
    }
    if !due.remove.is_empty() {
        // A key that has moved to `tags` was rewritten a moment ago, and must stay.
        let (_, propagated) = read::own_and_propagated_tags(&read::group(aws, group).await?);
        due.remove.retain(|key| propagated.contains_key(key));
    }
    edit(aws, group, &due, true).await
}

fn tag(group: &str, key: &str) -> TagBuilder {
    Tag::builder().resource_type("auto-scaling-group").resource_id(group).key(key)
}
