//! The `instanceRefresh` block of a spec.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceRefresh {
    /// The percentage of the capacity that stays in service. Default: 90.
    #[schemars(range(min = 0, max = 100))]
    pub min_healthy_percentage: Option<i32>,
    /// The percentage of the capacity that may run at once. Above 100, replacements launch first. It needs minHealthyPercentage.
    #[schemars(range(min = 100, max = 200))]
    pub max_healthy_percentage: Option<i32>,
    /// Seconds to give a new instance before moving on. Default: the group's defaultInstanceWarmup, else its healthCheckGracePeriod, else 300.
    #[schemars(range(min = 0))]
    pub instance_warmup: Option<i32>,
    /// Whether instances that already have the new version are kept.
    pub skip_matching: Option<bool>,
    /// Whether a refresh that fails is undone. Either way it is not tried again, and the object stalls.
    pub auto_rollback: Option<bool>,
    /// What happens to instances that are protected from scale-in: Ignore keeps them, Refresh replaces them, and Wait fails after an hour. Default: Ignore.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("enum" = ["Ignore", "Refresh", "Wait"]))]
    pub scale_in_protected_instances: Option<String>,
    /// The same for instances on standby, which Terminate replaces. Default: Ignore.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("enum" = ["Ignore", "Terminate", "Wait"]))]
    pub standby_instances: Option<String>,
}

impl InstanceRefresh {
    /// `version` is the one that the group is to have.
    pub fn check(&self, version: Option<&str>) -> Result<(), String> {
        if let Some(alias) = version.filter(|version| version.starts_with('$')) {
            return Err(format!(
                "spec.launchTemplateVersion: with {alias}, instanceRefresh would never see a new version; \
                 give a number, or leave it out to follow the LaunchTemplate"
            ));
        }
        let problem = match (self.min_healthy_percentage, self.max_healthy_percentage) {
            (None, Some(_)) => "maxHealthyPercentage: it needs minHealthyPercentage",
            (Some(least), Some(most)) if most.saturating_sub(least) > 100 => {
                "maxHealthyPercentage: it may be at most 100 above minHealthyPercentage"
            }
            _ => return Ok(()),
        };
        Err(format!("spec.instanceRefresh.{problem}"))
    }
}
