//! What a group launches: a template's version, by itself or within a mixed instances policy.

use aws_sdk_autoscaling::types::{self as sdk, DesiredConfiguration, LaunchTemplateSpecification};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    read, refresh,
    spec::{AutoScalingGroupSpec, TEMPLATE, VERSION},
    update,
};
use crate::{
    aws::Aws,
    kinds::{Update, members},
    plan::{Cause, Failure, Fields},
};

pub const DEFAULT_VERSION: &str = "$Default";
/// The path that says whether there is a policy at all.
pub const MIXED: &str = "mixedInstancesPolicy";
const OVERRIDES: &str = "mixedInstancesPolicy.overrides";
const DISTRIBUTION: &str = "mixedInstancesPolicy.instancesDistribution";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MixedInstancesPolicy {
    /// The instance types to use in place of the template's, in order of priority.
    #[schemars(length(max = 64))]
    overrides: Option<Vec<Override>>,
    /// How capacity is split between On-Demand and Spot.
    instances_distribution: Option<Distribution>,
}

/// One instance type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Override {
    /// The type, such as m5.large.
    #[schemars(length(min = 1, max = 64))]
    instance_type: String,
    /// How much of the capacity one such instance makes up. Give it for all types or for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 999))]
    weighted_capacity: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Distribution {
    /// How On-Demand types are chosen.
    #[schemars(extend("enum" = ["prioritized", "lowest-price"]))]
    on_demand_allocation_strategy: Option<String>,
    /// The capacity that is always On-Demand.
    #[schemars(range(min = 0))]
    on_demand_base_capacity: Option<i32>,
    /// The percentage of the rest that is On-Demand.
    #[schemars(range(min = 0, max = 100))]
    on_demand_percentage_above_base_capacity: Option<i32>,
    /// How Spot pools are chosen.
    #[schemars(extend("enum" = ["price-capacity-optimized", "capacity-optimized", "capacity-optimized-prioritized", "lowest-price"]))]
    spot_allocation_strategy: Option<String>,
    /// Over how many of the cheapest pools lowest-price spreads.
    #[schemars(range(min = 1, max = 20))]
    spot_instance_pools: Option<i32>,
    /// The most to pay an hour for a unit of Spot capacity, in US dollars and in quotes. Empty means the On-Demand price.
    #[schemars(length(max = 16), pattern(r"^([0-9]+(\.[0-9]+)?)?$"))]
    spot_max_price: Option<String>,
}

impl MixedInstancesPolicy {
    pub fn lay_out(&self, fields: &mut Fields) {
        fields.set(MIXED, *self != Self::default());
        fields.set(OVERRIDES, &self.overrides);
        members::lay_out(fields, DISTRIBUTION, &self.instances_distribution);
    }

    /// `present`, with each path that is `due`. What a spec has no words for is kept.
    fn over(
        &self,
        present: sdk::MixedInstancesPolicy,
        due: impl Fn(&str) -> bool,
    ) -> sdk::MixedInstancesPolicy {
        let before = Self::from(&present).instances_distribution.unwrap_or_default();
        let wanted = self.instances_distribution.clone().unwrap_or_default();
        let next = members::overlaid(&before, &wanted, |name| due(&format!("{DISTRIBUTION}.{name}")));
        let has_pools = next.spot_allocation_strategy.as_deref().is_none_or(|it| it == "lowest-price");
        let had_price = before.spot_max_price.is_some_and(|price| !price.is_empty());
        let distribution = sdk::InstancesDistribution::builder()
            .set_on_demand_allocation_strategy(next.on_demand_allocation_strategy)
            .set_on_demand_base_capacity(next.on_demand_base_capacity)
            .set_on_demand_percentage_above_base_capacity(next.on_demand_percentage_above_base_capacity)
            .set_spot_allocation_strategy(next.spot_allocation_strategy)
            .set_spot_instance_pools(
                next.spot_instance_pools.filter(|_| has_pools || wanted.spot_instance_pools.is_some()),
            )
            .set_spot_max_price(next.spot_max_price.filter(|price| had_price || !price.is_empty()))
            .set_distribution_segments(
                present.instances_distribution.and_then(|it| it.distribution_segments),
            );

        let mut overrides = present.launch_template.and_then(|template| template.overrides);
        if let Some(wanted) = self.overrides.as_ref().filter(|_| due(OVERRIDES)) {
            overrides = Some(wanted.iter().map(Override::to_sdk).collect());
        }
        // AWS shows both a template's ID and its name, and takes only one.
        let templates =
            overrides.iter_mut().flatten().filter_map(|it| it.launch_template_specification.as_mut());
        templates.filter(|it| it.launch_template_id.is_some()).for_each(|it| it.launch_template_name = None);
        sdk::MixedInstancesPolicy::builder()
            .launch_template(sdk::LaunchTemplate::builder().set_overrides(overrides).build())
            .instances_distribution(distribution.build())
            .build()
    }
}

impl Override {
    fn to_sdk(&self) -> sdk::LaunchTemplateOverrides {
        sdk::LaunchTemplateOverrides::builder()
            .instance_type(&self.instance_type)
            .set_weighted_capacity(self.weighted_capacity.map(|weight| weight.to_string()))
            .build()
    }
}

impl From<&sdk::MixedInstancesPolicy> for MixedInstancesPolicy {
    fn from(policy: &sdk::MixedInstancesPolicy) -> Self {
        let overrides = policy.launch_template().into_iter().flat_map(|it| it.overrides()).map(|it| {
            // A spec has no words for types that are chosen by their attributes.
            let instance_type = it.instance_type.clone()?;
            Some(Override {
                instance_type,
                weighted_capacity: it.weighted_capacity().and_then(|weight| weight.parse().ok()),
            })
        });
        let instances_distribution = policy.instances_distribution().map(|it| Distribution {
            on_demand_allocation_strategy: it.on_demand_allocation_strategy.clone(),
            on_demand_base_capacity: it.on_demand_base_capacity,
            on_demand_percentage_above_base_capacity: it.on_demand_percentage_above_base_capacity,
            spot_allocation_strategy: it.spot_allocation_strategy.clone(),
            spot_instance_pools: it.spot_instance_pools,
            spot_max_price: Some(it.spot_max_price.clone().unwrap_or_default()),
        });
        Self { overrides: overrides.collect(), instances_distribution }
    }
}

/// The template, from whichever of its two places holds it.
pub fn template<'a>(
    plain: Option<&'a LaunchTemplateSpecification>,
    mixed: Option<&'a sdk::MixedInstancesPolicy>,
) -> Option<&'a LaunchTemplateSpecification> {
    mixed.and_then(|policy| policy.launch_template()?.launch_template_specification()).or(plain)
}

/// A template's ID and version.
pub fn identify(template: Option<&LaunchTemplateSpecification>) -> Option<(&str, &str)> {
    template?.launch_template_id().zip(template?.version())
}

pub fn for_new_group(spec: &AutoScalingGroupSpec) -> DesiredConfiguration {
    configuration(spec, &sdk::AutoScalingGroup::builder().build(), |_| true)
}

pub async fn apply(aws: &Aws, update: &Update<'_, AutoScalingGroupSpec>) -> Result<(), Failure> {
    let (name, group) = (update.id(), read::group(aws, update.id()).await?);
    let next =
        configuration(update.wanted, &group, |path| update.changes.iter().any(|change| change.path == path));
    let is_new_version = update.touches(TEMPLATE) || update.touches(VERSION);
    if let Some(preferences) = update.wanted.instance_refresh.as_ref().filter(|_| is_new_version) {
        let is_drift = update.changes.iter().all(|change| change.cause == Cause::Drift);
        return refresh::roll_out(aws, &group, next, preferences, is_drift).await;
    }
    let call = aws
        .autoscaling
        .update_auto_scaling_group()
        .auto_scaling_group_name(name)
        .set_launch_template(next.launch_template)
        .set_mixed_instances_policy(next.mixed_instances_policy);
    aws.write(update::ACTION, call.send()).await.map(drop)
}

/// What `group` launches, with each path of `wanted` that is `due`.
fn configuration(
    wanted: &AutoScalingGroupSpec,
    group: &sdk::AutoScalingGroup,
    due: impl Fn(&str) -> bool,
) -> DesiredConfiguration {
    let present =
        template(group.launch_template(), group.mixed_instances_policy()).filter(|_| !due(TEMPLATE));
    let id = present.and_then(|it| it.launch_template_id()).unwrap_or(wanted.launch_template.as_str());
    let version = present.filter(|_| !due(VERSION)).map_or(wanted.version(), |it| it.version());
    let template = LaunchTemplateSpecification::builder()
        .launch_template_id(id)
        .version(version.unwrap_or(DEFAULT_VERSION))
        .build();

    let policy = wanted.mixed_instances_policy.clone().unwrap_or_default();
    let is_mixed = if due(MIXED) {
        policy != MixedInstancesPolicy::default()
    } else {
        group.mixed_instances_policy.is_some()
    };
    if !is_mixed {
        return DesiredConfiguration::builder().launch_template(template).build();
    }
    let present =
        group.mixed_instances_policy.clone().unwrap_or_else(|| sdk::MixedInstancesPolicy::builder().build());
    let mut mixed = policy.over(present, due);
    if let Some(launch) = &mut mixed.launch_template {
        launch.launch_template_specification = Some(template);
    }
    DesiredConfiguration::builder().mixed_instances_policy(mixed).build()
}
