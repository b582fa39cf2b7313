//! A mixed instances policy: several instance types, and Spot beside On-Demand.

use aws_sdk_autoscaling::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{kinds::native::members, plan::Fields};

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
    pub fn over(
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
