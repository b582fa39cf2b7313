//! Reading, making and pruning the versions of a template.

use aws_sdk_ec2::types::ResponseLaunchTemplateData;

use super::{
    PAGE_SIZE,
    content::{Content, remainder},
    spec::LaunchTemplateSpec,
};
use crate::{
    aws::{Aws, OrMissing, required},
    kinds::{Update, ec2::image},
    plan::{Failure, FailureClass, Found},
};

pub const DEFAULT: &str = "defaultVersion";
pub const LATEST: &str = "latestVersion";

/// A tenth of AWS's limit, and still generous to whatever is pinned to an old version.
const KEPT: i64 = 1000;

/// A version never changes, so each is read once.
pub async fn default_content(aws: &Aws, template: &Found) -> Result<Content, Failure> {
    let key = format!("launch template {} {}", template.id, number(template, DEFAULT)?);
    aws.memo().get_or_read(key, async { Ok(Content::of(&read_default(aws, template).await?)) }).await
}

/// Makes the default a version that has these changes, and is otherwise like the present one.
pub async fn publish(aws: &Aws, update: &Update<'_, LaunchTemplateSpec>) -> Result<(), Failure> {
    let (template, id) = (&update.present.found, update.id());
    let (default, latest) = (number(template, DEFAULT)?, number(template, LATEST)?);
    let base = read_default(aws, template).await?;
    let present = Content::of(&base);
    let mut next = present.clone();
    next.overlay(update.wanted, |path| update.changes.iter().any(|change| change.path == path));

    // The latest may be one that was made just before a crash, or that someone moved away from.
    let candidate = if latest == default { None } else { read(aws, id, latest).await? };
    if let Some(wanted) = update.wanted.image.as_ref().filter(|_| update.touches(image::PATH)) {
        next.image_id = match candidate.as_ref().and_then(|data| data.image_id()) {
            Some(id) if image::Image::describe(aws, id, Some(wanted), &mut Vec::new()).await? == *wanted => {
                Some(id.to_owned())
            }
            _ => Some(wanted.resolve(aws).await?),
        };
    }
    let request = next.request(&base);
    let merges = !next.drops_part_of(&present);
    // A version with further settings from someone else must not become the default.
    let is_reusable = candidate.is_some_and(|data| {
        Content::of(&data).request(&data) == request
            && (remainder(&data) == remainder(&base) || (!merges && has_only_what_is_sent(&data)))
    });

    let version = if is_reusable {
        latest
    } else {
        if let Err(failure) = prune(aws, id, default, latest).await {
            tracing::warn!(id, %failure, "could not prune old launch template versions");
        }
        let call = aws
            .ec2
            .create_launch_template_version()
            .launch_template_id(id)
            .client_token(update.token)
            .set_source_version(merges.then(|| default.to_string()))
            .launch_template_data(request);
        let created = aws.write("ec2:CreateLaunchTemplateVersion", call.send()).await?;
        required(
            created.launch_template_version.and_then(|version| version.version_number),
            "the version's number",
        )?
    };
    let call = aws.ec2.modify_launch_template().launch_template_id(id).default_version(version.to_string());
    aws.write("ec2:ModifyLaunchTemplate", call.send()).await.map(drop)
}

/// Whether a version holds nothing beyond what `Content::request` sends.
fn has_only_what_is_sent(data: &ResponseLaunchTemplateData) -> bool {
    let mut rest = remainder(data);
    rest.key_name = None;
    rest.ebs_optimized = None;
    rest.iam_instance_profile = None;
    rest.metadata_options = None;
    rest == ResponseLaunchTemplateData::builder().build()
}

/// One page at most, which is as many as a delete takes and far more than an update adds.
async fn prune(aws: &Aws, id: &str, default: i64, latest: i64) -> Result<(), Failure> {
    let newest_to_go = latest - KEPT;
    if newest_to_go < 1 {
        return Ok(());
    }
    let call = aws
        .ec2
        .describe_launch_template_versions()
        .launch_template_id(id)
        .max_version(newest_to_go.to_string())
        .max_results(PAGE_SIZE);
    let page = aws.read("ec2:DescribeLaunchTemplateVersions", call.send()).await?;
    let numbers = page.launch_template_versions().iter().filter_map(|version| version.version_number);
    let old: Vec<_> = numbers
        .filter(|&number| number <= newest_to_go && number != default)
        .map(|number| number.to_string())
        .collect();
    if !old.is_empty() {
        let call = aws.ec2.delete_launch_template_versions().launch_template_id(id).set_versions(Some(old));
        aws.write("ec2:DeleteLaunchTemplateVersions", call.send()).await?;
    }
    Ok(())
}

async fn read_default(aws: &Aws, template: &Found) -> Result<ResponseLaunchTemplateData, Failure> {
    let (id, number) = (&template.id, number(template, DEFAULT)?);
    let data = read(aws, id, number).await?;
    data.ok_or_else(|| {
        Failure::new(FailureClass::Busy, format!("AWS does not show version {number} of {id} yet"))
    })
}

async fn read(aws: &Aws, id: &str, number: i64) -> Result<Option<ResponseLaunchTemplateData>, Failure> {
    let call =
        aws.ec2.describe_launch_template_versions().launch_template_id(id).versions(number.to_string());
    let answer = aws.read("ec2:DescribeLaunchTemplateVersions", call.send()).await;
    let versions = answer
        .or_missing("InvalidLaunchTemplateId.VersionNotFound")?
        .and_then(|answer| answer.launch_template_versions);
    let version = versions.into_iter().flatten().find(|version| version.version_number == Some(number));
    Ok(version.map(|version| {
        version.launch_template_data.unwrap_or_else(|| ResponseLaunchTemplateData::builder().build())
    }))
}

fn number(template: &Found, output: &str) -> Result<i64, Failure> {
    required(template.outputs.get(output).and_then(|number| number.parse().ok()), output)
}
