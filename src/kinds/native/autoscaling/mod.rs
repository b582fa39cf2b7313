//! A fleet of instances that AWS keeps at a size.

mod launch;
mod mixed;
mod read;
mod refresh;
mod refresh_spec;
mod spec;
mod tags;
mod template;
mod traffic;
mod update;

use serde_json::{Value, json};

use self::{
    mixed::MIXED,
    spec::{
        AutoScalingGroupSpec, CONFIGURATION, METRICS, PROPAGATED_TAGS, PROTECTION, SIZES, TARGET_GROUPS,
        TEMPLATE, UNPROTECTED, VERSION,
    },
};
use super::kind::{Emit, Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit};
use crate::{
    api::AppliedByPath,
    aws::Aws,
    kinds::{
        driver::Permissions,
        events::Events,
        resource::{Create, Proposal, Resource, Update},
    },
    plan::{
        Capabilities, Failure, Fields, Traffic,
        diff::fields::{TAGS, top_level},
    },
};

pub(super) use read::users_of_template;

/// Batches go in the order of their names, so a group grows with its new template and subnets.
const LAUNCH: &str = "launch";
const SETTINGS: &str = "settings";
const SIZING: &str = "sizes";

pub struct AutoScalingGroup;

impl Kind for AutoScalingGroup {
    type Spec = AutoScalingGroupSpec;

    const INFO: KindInfo = KindInfo {
        name: "AutoScalingGroup",
        plural: "autoscalinggroups",
        description: "A fleet of instances that AWS keeps at a size. It is Ready while its desired capacity is in service.",
    };

    const CAPABILITIES: Capabilities = Capabilities {
        dismantles: &SIZES,
        shares: &SIZES,
        carries_traffic: true,
        ..Capabilities::NAME_AS_ID
    };

    const OUTPUTS: &'static [(&'static str, &'static str)] = &[
        ("desiredCapacity", "The capacity that it aims for now."),
        ("capacityInService", "The capacity of its instances that are InService and Healthy."),
        ("launchTemplateVersion", "The version that it launches, if it has a template."),
    ];

    const EVENTS: Events = Events::of("autoscaling", &["*"], &["autoScalingGroupName"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &[
            "autoscaling:DescribeAutoScalingGroups",
            "autoscaling:DescribeInstanceRefreshes",
            "autoscaling:DescribeScalingActivities",
            "elasticloadbalancing:DescribeListeners",
            "elasticloadbalancing:DescribeRules",
            "elasticloadbalancing:DescribeTargetGroupAttributes",
            "elasticloadbalancing:DescribeTargetGroups",
            "elasticloadbalancing:DescribeTargetHealth",
        ],
        write: &[
            "autoscaling:CreateAutoScalingGroup",
            "autoscaling:UpdateAutoScalingGroup",
            "autoscaling:StartInstanceRefresh",
            "autoscaling:AttachLoadBalancerTargetGroups",
            "autoscaling:DetachLoadBalancerTargetGroups",
            "autoscaling:EnableMetricsCollection",
            "autoscaling:DisableMetricsCollection",
            "autoscaling:DeleteAutoScalingGroup",
            "autoscaling:CreateOrUpdateTags",
            "autoscaling:DeleteTags",
            // AWS checks that whoever gives a group a template could launch from it.
            "ec2:RunInstances",
            "ec2:CreateTags",
            "iam:PassRole",
            "ssm:GetParameters",
            // The first group in an account makes Auto Scaling's own role.
            "iam:CreateServiceLinkedRole",
        ],
    };

    fn fields(spec: &AutoScalingGroupSpec, fields: &mut Fields) {
        spec.lay_out(fields);
    }

    fn initial(_: &AppliedByPath) -> Value {
        json!({MIXED: {}, METRICS: [], TARGET_GROUPS: [], "terminationPolicies": []})
    }

    fn ref_slots(spec: &mut AutoScalingGroupSpec) -> Vec<RefSlot<'_>> {
        let mut template = spec.launch_template.as_mut().map(|it| RefSlot::at_create("LaunchTemplate", it));
        if spec.launch_template_version.is_none() {
            template = template.map(|it| it.with_output("defaultVersion", &mut spec.followed_version));
        }
        let configuration = spec
            .launch_configuration
            .as_mut()
            .map(|it| RefSlot::at_create("AutoScalingLaunchConfiguration", it));
        let subnets = spec.subnets.iter_mut().flatten().map(|subnet| RefSlot::at_create("Subnet", subnet));
        template.into_iter().chain(configuration).chain(subnets).collect()
    }

    fn check(spec: &AutoScalingGroupSpec) -> Result<(), String> {
        spec.check()
    }

    fn portable(
        group: &mut Resource<AutoScalingGroupSpec>,
        wanted: &AutoScalingGroupSpec,
    ) -> Vec<&'static str> {
        let (least, most) = (wanted.min_size.unwrap_or(0), wanted.max_size.unwrap_or(i32::MAX));
        group.spec.desired_capacity = group.spec.desired_capacity.map(|size| size.min(most).max(least));
        group.spec.default_instance_warmup.take_if(|seconds| *seconds < 0);
        group.spec.deletion_protection.take_if(|level| level == UNPROTECTED);
        group.spec.mixed_instances_policy.take_if(|_| wanted.launch_configuration.is_some());
        vec![
            "minSize",
            "maxSize",
            "desiredCapacity",
            "mixedInstancesPolicy",
            TARGET_GROUPS,
            "healthCheckType",
            "healthCheckGracePeriod",
            "terminationPolicies",
            "defaultCooldown",
            "defaultInstanceWarmup",
            "maxInstanceLifetime",
            "capacityRebalance",
            "newInstancesProtectedFromScaleIn",
            PROTECTION,
            METRICS,
        ]
    }

    fn for_import(group: &mut Resource<AutoScalingGroupSpec>) -> LeftOut {
        // AWS also shows the zones that subnets lie in.
        group.spec.availability_zones.take_if(|_| group.spec.subnets.is_some());
        group.spec.mixed_instances_policy.take_if(|_| group.spec.launch_configuration.is_some());
        group.spec.desired_capacity = None;
        group.spec.has_other_versions = false;
        Ok(vec!["desiredCapacity, which scaling moves"])
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, AutoScalingGroupSpec>) -> Result<(), Failure> {
        read::describe(aws, query).await?.iter().try_for_each(|group| emit(read::resource(group)?))
    }

    async fn inspect(
        aws: &Aws,
        group: &mut Resource<AutoScalingGroupSpec>,
        wanted: Option<&AutoScalingGroupSpec>,
    ) -> Result<(), Failure> {
        if let Some(wanted) = wanted.filter(|wanted| wanted.instance_refresh.is_some()) {
            refresh::show_unfinished(aws, &mut group.spec, wanted).await?;
        }
        read::explain_shortfall(aws, &mut group.meta).await
    }

    async fn traffic(
        aws: &Aws,
        group: &Resource<AutoScalingGroupSpec>,
        write: Proposal<'_>,
    ) -> Option<Traffic> {
        traffic::assess(aws, group, write).await
    }

    async fn create(aws: &Aws, create: Create<'_, AutoScalingGroupSpec>) -> Result<String, Failure> {
        let Create { spec, name, tags, .. } = create;
        let launch = launch::for_new_group(spec);
        let mut all_tags = tags::to_sdk(name, tags, false);
        all_tags.extend(tags::to_sdk(name, &spec.propagated_tags, true));
        let target_groups = spec.target_group_arns.iter().flatten().filter_map(|arn| arn.text());
        let target_groups: Vec<String> = target_groups.map(str::to_owned).collect();
        let call = update::with_settings!(aws.autoscaling.create_auto_scaling_group(), spec)
            .auto_scaling_group_name(name)
            .set_launch_configuration_name(
                spec.launch_configuration.as_ref().map(|it| it.as_str().to_owned()),
            )
            .set_launch_template(launch.launch_template)
            .set_mixed_instances_policy(launch.mixed_instances_policy)
            .set_target_group_arns(Some(target_groups).filter(|arns| !arns.is_empty()))
            .set_tags(Some(all_tags));
        aws.write("autoscaling:CreateAutoScalingGroup", call.send()).await?;
        Ok(name.to_owned())
    }

    fn batch(path: &str) -> &str {
        match top_level(path) {
            TEMPLATE | VERSION | MIXED | CONFIGURATION => LAUNCH,
            size if SIZES.contains(&size) => SIZING,
            own @ (TAGS | PROPAGATED_TAGS | TARGET_GROUPS | METRICS | PROTECTION) => own,
            _ => SETTINGS,
        }
    }

    fn is_carried_along(path: &str) -> bool {
        Self::batch(path) == LAUNCH && path != CONFIGURATION
    }

    async fn update(aws: &Aws, update: Update<'_, AutoScalingGroupSpec>) -> Result<(), Failure> {
        match update.changes.first().map(|change| Self::batch(&change.path)) {
            None => Ok(()),
            Some(LAUNCH) => launch::apply(aws, &update).await,
            Some(PROPAGATED_TAGS) => tags::propagate(aws, update.id(), update.changes).await,
            Some(TARGET_GROUPS) => update::target_groups(aws, &update).await,
            Some(METRICS) => update::metrics(aws, &update).await,
            Some(_) => update::settings(aws, &update).await,
        }
    }

    async fn tag(aws: &Aws, name: &str, edit: &TagEdit) -> Result<(), Failure> {
        tags::edit(aws, name, edit, false).await
    }

    /// Never forced: a group is scaled to zero instead, so that lifecycle hooks run and connections drain.
    async fn delete(aws: &Aws, name: &str, _: Option<&AutoScalingGroupSpec>) -> Result<(), Failure> {
        let call = aws.autoscaling.delete_auto_scaling_group().auto_scaling_group_name(name);
        match aws.write("autoscaling:DeleteAutoScalingGroup", call.send()).await {
            Err(failure)
                if failure.has_code("ResourceInUse") || failure.has_code("ScalingActivityInProgress") =>
            {
                let message = update::drain(aws, name).await?.unwrap_or(failure.message);
                Err(Failure { message, ..failure }.after_disruption(true))
            }
            answer => answer.map(drop),
        }
    }
}
