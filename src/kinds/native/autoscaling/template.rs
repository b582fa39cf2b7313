//! The launch template in what AWS says of a group.

use aws_sdk_autoscaling::types::{self as sdk, LaunchTemplateSpecification};

pub const DEFAULT_VERSION: &str = "$Default";

/// The template, from whichever of its two places holds it.
pub fn of<'a>(
    plain: Option<&'a LaunchTemplateSpecification>,
    mixed: Option<&'a sdk::MixedInstancesPolicy>,
) -> Option<&'a LaunchTemplateSpecification> {
    mixed.and_then(|policy| policy.launch_template()?.launch_template_specification()).or(plain)
}

/// A template's ID and version.
pub fn identify(template: Option<&LaunchTemplateSpecification>) -> Option<(&str, &str)> {
    template?.launch_template_id().zip(template?.version())
}
