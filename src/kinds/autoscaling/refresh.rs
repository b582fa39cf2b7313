//! Replacing a group's instances with ones of a new template version.
//!
//! The version travels in the refresh, and AWS gives it to the group once that succeeds. So no crash
//! can leave the group changed and not refreshed, and AWS has an old version to roll back to.

use aws_sdk_autoscaling::types::{
    self as sdk, DesiredConfiguration, InstanceRefreshStatus as Status, RefreshPreferences,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{launch, read};
use crate::{
    aws::Aws,
    plan::{Failure, FailureClass},
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceRefresh {
    /// The percentage of the capacity that stays in service. Default: 90.
    #[schemars(range(min = 0, max = 100))]
    min_healthy_percentage: Option<i32>,
    /// The percentage of the capacity that may run at once. Above 100, replacements launch first. It needs minHealthyPercentage.
    #[schemars(range(min = 100, max = 200))]
    max_healthy_percentage: Option<i32>,
    /// Seconds to give a new instance before moving on.
    #[schemars(range(min = 0))]
    instance_warmup: Option<i32>,
    /// Whether instances that already have the new version are kept.
    skip_matching: Option<bool>,
    /// Whether a refresh that fails is undone. Either way it is not tried again, and the object stalls.
    auto_rollback: Option<bool>,
}

impl InstanceRefresh {
    /// `version` is the one that the group is to have.
    pub fn check(&self, version: Option<&str>) -> Result<(), String> {
        let problem = match (self.min_healthy_percentage, self.max_healthy_percentage) {
            (None, Some(_)) => "maxHealthyPercentage: it needs minHealthyPercentage",
            (Some(least), Some(most)) if most.saturating_sub(least) > 100 => {
                "maxHealthyPercentage: it may be at most 100 above minHealthyPercentage"
            }
            _ if self.auto_rollback == Some(true) && version.is_some_and(|it| it.starts_with('$')) => {
                "autoRollback: AWS can only roll back to a version given by number"
            }
            _ => return Ok(()),
        };
        Err(format!("spec.instanceRefresh.{problem}"))
    }
}

/// With `is_drift`, instances that have the version already are kept, whatever the preferences say.
pub async fn roll_out(
    aws: &Aws,
    group: &str,
    next: DesiredConfiguration,
    wanted: &InstanceRefresh,
    is_drift: bool,
) -> Result<(), Failure> {
    // The newest comes first.
    let call = aws.autoscaling.describe_instance_refreshes().auto_scaling_group_name(group).max_records(1);
    let answer = aws.read("autoscaling:DescribeInstanceRefreshes", call.send()).await?;
    let last = answer.instance_refreshes().first();
    if let Some(obstacle) = last.and_then(|last| obstacle(last, &next)) {
        return Err(obstacle);
    }
    // This very refresh may have succeeded since the group was read, and reads may not show that yet.
    let is_repeat = last.is_some_and(|last| leads_to(last, &next));
    if is_repeat {
        let now = read::group(aws, group).await?;
        if identify(launch::template(now.launch_template(), now.mixed_instances_policy())) == target(&next) {
            return Ok(());
        }
    }
    let preferences = RefreshPreferences::builder()
        .set_min_healthy_percentage(wanted.min_healthy_percentage)
        .set_max_healthy_percentage(wanted.max_healthy_percentage)
        .set_instance_warmup(wanted.instance_warmup)
        .set_skip_matching(if is_repeat || is_drift { Some(true) } else { wanted.skip_matching })
        .set_auto_rollback(wanted.auto_rollback);
    let call = aws.autoscaling.start_instance_refresh().auto_scaling_group_name(group);
    let call = call.desired_configuration(next).preferences(preferences.build());
    aws.write("autoscaling:StartInstanceRefresh", call.send()).await.map(drop)
}

/// A refresh under way is never cancelled, as it may be somebody else's.
fn obstacle(last: &sdk::InstanceRefresh, next: &DesiredConfiguration) -> Option<Failure> {
    let (id, status) = (last.instance_refresh_id().unwrap_or_default(), last.status()?);
    match status {
        Status::Successful => None,
        Status::Failed | Status::Cancelled | Status::RollbackSuccessful | Status::RollbackFailed => {
            let (_, version) = target(next).filter(|_| leads_to(last, next))?;
            let message = format!(
                "the instance refresh {id} to version {version} ended as {status} ({}); change the template, \
                 or start another refresh by hand",
                last.status_reason().unwrap_or("no reason given")
            );
            Some(Failure::new(FailureClass::Rejected, message))
        }
        _ => Some(Failure::new(
            FailureClass::Busy,
            format!("waiting for the instance refresh {id}, which is {status}"),
        )),
    }
}

fn leads_to(refresh: &sdk::InstanceRefresh, next: &DesiredConfiguration) -> bool {
    refresh.desired_configuration().and_then(target) == target(next)
}

fn target(configuration: &DesiredConfiguration) -> Option<(&str, &str)> {
    identify(launch::template(configuration.launch_template(), configuration.mixed_instances_policy()))
}

fn identify(template: Option<&sdk::LaunchTemplateSpecification>) -> Option<(&str, &str)> {
    template?.launch_template_id().zip(template?.version())
}
