//! Listing templates, without the content of their versions.

use std::collections::HashMap;

use aws_sdk_ec2::types::{self as sdk, ResourceType};

use super::{LaunchTemplate, PAGE_SIZE, spec::LaunchTemplateSpec, versions};
use crate::{
    aws::{Aws, OrMissing},
    kinds::{
        native::{
            ec2::common,
            kind::{Emit, Kind, Query},
        },
        resource::Resource,
    },
    plan::Failure,
};

pub async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, LaunchTemplateSpec>) -> Result<(), Failure> {
    let mut templates = describe(aws, query).await?;
    for batch in templates.chunks_mut(PAGE_SIZE as usize) {
        refresh_tags(aws, batch).await?;
    }
    templates.iter().try_for_each(|template| emit(resource(aws, template)?))
}

/// There is no ID filter, and one unknown ID fails a whole call: several are picked from a listing.
async fn describe(aws: &Aws, query: Query<'_>) -> Result<Vec<sdk::LaunchTemplate>, Failure> {
    const ACTION: &str = "ec2:DescribeLaunchTemplates";
    let call = aws.ec2.describe_launch_templates();
    let call = match query {
        Query::Ids([id]) => {
            let answer = aws.read(ACTION, call.launch_template_ids(id).send()).await;
            let answer = answer.or_missing("InvalidLaunchTemplateId.NotFound")?;
            return Ok(answer.and_then(|answer| answer.launch_templates).unwrap_or_default());
        }
        Query::Ids(_) => call,
        Query::Tags(tags) => call.set_filters(Some(common::tag_filters(tags))),
    };
    let page = |token| call.clone().max_results(PAGE_SIZE).set_next_token(token).send();
    let mut templates = aws.read_pages(ACTION, page, |page| (page.launch_templates, page.next_token)).await?;
    if let Query::Ids(ids) = query {
        templates.retain(|template| template.launch_template_id.as_ref().is_some_and(|id| ids.contains(id)));
    }
    Ok(templates)
}

/// Not every implementation of EC2 shows later tag edits in the listing; all do in DescribeTags.
async fn refresh_tags(aws: &Aws, templates: &mut [sdk::LaunchTemplate]) -> Result<(), Failure> {
    let ids: Vec<_> = templates.iter().filter_map(|template| template.launch_template_id.clone()).collect();
    let call = aws.ec2.describe_tags().set_filters(common::filters(Query::Ids(&ids), "resource-id"));
    let page = |token| call.clone().max_results(common::PAGE_SIZE).set_next_token(token).send();
    let mut by_id: HashMap<_, Vec<_>> = HashMap::new();
    for tag in aws.read_pages("ec2:DescribeTags", page, |page| (page.tags, page.next_token)).await? {
        by_id
            .entry(tag.resource_id)
            .or_default()
            .push(sdk::Tag::builder().set_key(tag.key).set_value(tag.value).build());
    }
    for template in templates {
        // No tags at all may be read lag on a new template, so the listing's then stand.
        if let Some(tags) = by_id.remove(&template.launch_template_id) {
            template.tags = Some(tags);
        }
    }
    Ok(())
}

fn resource(aws: &Aws, template: &sdk::LaunchTemplate) -> Result<Resource<LaunchTemplateSpec>, Failure> {
    let mut found =
        common::found(aws, &ResourceType::LaunchTemplate, template.launch_template_id(), template.tags())?;
    found.name = template.launch_template_name.clone();
    found.output(versions::DEFAULT, template.default_version_number);
    found.followed_outputs = LaunchTemplate::FOLLOWED_OUTPUTS;
    found.output(versions::LATEST, template.latest_version_number);
    let spec = LaunchTemplateSpec { name: found.name.clone(), ..LaunchTemplateSpec::default() };
    Ok(Resource::new(found, spec))
}
