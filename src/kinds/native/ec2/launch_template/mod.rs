//! Settings from which instances are launched. The spec describes the default version.

mod content;
mod data;
mod hardware;
mod listing;
mod source;
mod spec;
mod unheld;
mod versions;

use aws_sdk_ec2::types::{ResourceType, ResponseLaunchTemplateData};
use serde_json::{Value, json};

use self::{content::Content, spec::LaunchTemplateSpec, versions::Version};
use super::{
    common,
    image::{self, Image},
    launch::{DEVICES, MetadataOptions, PLACEMENT, USER_DATA_VALUES},
};
use crate::{
    api::{AppliedByPath, ValueFrom, ownership},
    aws::{Aws, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::{
            autoscaling::users_of_template,
            in_use::require_unused,
            kind::{Emit, Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit},
        },
        resource::{Create, Resource, Update},
    },
    plan::{
        Capabilities, Cause, Failure, Fields, TokenLife,
        diff::fields::{TAGS, top_level},
    },
};

/// The most that AWS allows for templates and their versions, and for the values of a filter.
const PAGE_SIZE: i32 = 200;

pub struct LaunchTemplate;

impl Kind for LaunchTemplate {
    type Spec = LaunchTemplateSpec;

    const INFO: KindInfo = KindInfo {
        name: "LaunchTemplate",
        plural: "launchtemplates",
        description: "Settings from which instances are launched. Each change makes a new default version, and the newest 1000 are kept, with any that a group is pinned to.",
    };

    const CAPABILITIES: Capabilities =
        Capabilities { named: true, token: TokenLife::Unlimited, ..Capabilities::GENERATED_ID };

    const FOLLOWED_OUTPUTS: &'static [&'static str] = &[versions::DEFAULT];

    const ARNS_AT_CREATE: &'static [&'static str] =
        &[DEVICES, USER_DATA_VALUES, PLACEMENT, hardware::RESERVATION];
    const OUTPUTS: &'static [(&'static str, &'static str)] = &[
        (
            "defaultVersion",
            "The number of the default version, or of a newer `sourceVersion`. Groups follow it.",
        ),
        ("latestVersion", "The number of the newest version."),
    ];

    const EVENTS: Events = Events::of("ec2", &["*LaunchTemplate*"], &["launchTemplateId"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &[
            "ec2:DescribeLaunchTemplates",
            "ec2:DescribeLaunchTemplateVersions",
            "ec2:DescribeImages",
            "ec2:DescribeTags",
            "autoscaling:DescribeAutoScalingGroups",
        ],
        write: &[
            "ec2:CreateLaunchTemplate",
            "ec2:CreateLaunchTemplateVersion",
            "ec2:ModifyLaunchTemplate",
            "ec2:DeleteLaunchTemplateVersions",
            "ec2:DeleteLaunchTemplate",
            "ec2:CreateTags",
            "ec2:DeleteTags",
            "ssm:GetParameters",
        ],
    };

    fn fields(spec: &LaunchTemplateSpec, fields: &mut Fields) {
        spec.lay_out(fields);
    }

    fn initial(_: &AppliedByPath) -> Value {
        json!({
            "blockDeviceMappings": [],
            "capacityReservationSpecification": {},
            "cpuOptions": {},
            "creditSpecification": {},
            "instanceMarketOptions": {},
            "metadataOptions": MetadataOptions::initial(),
            "networkInterfaces": [],
            "placement": {},
            "securityGroups": [],
            "tagSpecifications": [],
        })
    }

    fn ref_slots(spec: &mut LaunchTemplateSpec) -> Vec<RefSlot<'_>> {
        let mut ref_slots = spec.launch.ref_slots();
        for interface in spec.network_interfaces.iter_mut().flatten() {
            ref_slots.extend(interface.subnet.iter_mut().map(|subnet| RefSlot::at_create("Subnet", subnet)));
            ref_slots.extend(common::group_links(&mut interface.security_groups));
        }
        ref_slots
    }

    fn secrets(spec: &mut LaunchTemplateSpec) -> Vec<&mut ValueFrom> {
        spec.launch.secrets()
    }

    fn check(spec: &LaunchTemplateSpec) -> Result<(), String> {
        spec.check()
    }

    fn portable(_: &mut Resource<LaunchTemplateSpec>, wanted: &LaunchTemplateSpec) -> Vec<&'static str> {
        let mut fields = vec![
            image::PATH,
            "instanceType",
            "instanceMarketOptions",
            "cpuOptions",
            "creditSpecification",
            "placement",
            "capacityReservationSpecification",
            "tagSpecifications",
            "instanceProfile",
            "keyPair",
            "blockDeviceMappings",
            "metadataOptions",
            "monitoring",
            "ebsOptimized",
            "disableApiTermination",
            "disableApiStop",
            "instanceInitiatedShutdownBehavior",
        ];
        // Groups stand in one of these two, so they are taken over together or not at all.
        if wanted.network_interfaces.is_none() && wanted.launch.security_groups.is_none() {
            fields.extend([spec::INTERFACES, "securityGroups"]);
        }
        fields
    }

    fn unportable(present: &LaunchTemplateSpec, wanted: &LaunchTemplateSpec) -> Option<&'static str> {
        present.launch.unportable(&wanted.launch)
    }

    fn for_import(template: &mut Resource<LaunchTemplateSpec>) -> LeftOut {
        let (spec, found) = (&mut template.spec, &template.meta);
        let mut left_out = spec.launch.trim()?;
        left_out.extend(std::mem::take(&mut spec.unheld).iter().map(|name| unheld::for_import(name)));
        let described = spec.source_version.or(versions::number(found, versions::DEFAULT).ok());
        if described < versions::number(found, versions::LATEST).ok() {
            left_out.push(
                "its latest version, as the manifest describes an older one that is the default or in use",
            );
        }
        Ok(left_out)
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, LaunchTemplateSpec>) -> Result<(), Failure> {
        if matches!(query, Query::Tags([(ownership::CLUSTER, _)])) {
            image::begin_sweep(aws);
        }
        listing::list(aws, query, emit).await
    }

    async fn inspect(
        aws: &Aws,
        template: &mut Resource<LaunchTemplateSpec>,
        wanted: Option<&LaunchTemplateSpec>,
    ) -> Result<(), Failure> {
        let found = &mut template.meta;
        let source_version = source::version(aws, found, wanted).await?;
        let number = source_version.map_or_else(|| versions::number(found, versions::DEFAULT), Ok)?;
        let version = versions::remembered(aws, &found.id, number).await?;
        let Version { content, unheld, .. } =
            version.ok_or_else(|| versions::not_shown(&found.id, number))?;
        template.spec = LaunchTemplateSpec {
            name: found.name.clone(),
            source_version,
            unheld,
            ..content.to_spec(wanted)
        };
        if let Some(wanted) = wanted {
            // From here on it counts as the default, also for the groups that follow this object.
            found.output(versions::DEFAULT, Some(number));
            template.spec.loss = source::loss(aws, found, &content, wanted).await?;
        }
        let Some(id) = &content.image_id else { return Ok(()) };
        let wanted = wanted.and_then(|wanted| wanted.image.as_ref());
        template.spec.image = Some(if wanted.is_none() || image::can_launch(aws, id).await? {
            Image::describe(aws, id, wanted, &mut template.unverifiable).await?
        } else {
            // Shown by ID, it satisfies no search, so the next match takes its place.
            template.meta.unusable = Some(format!("the image {id} is deregistered, disabled or not shared"));
            Image::with_id(id)
        });
        Ok(())
    }

    async fn prepare(aws: &Aws, mut spec: LaunchTemplateSpec) -> Result<LaunchTemplateSpec, Failure> {
        if let Some(image) = &mut spec.image {
            let id = image.resolve(aws).await?;
            image::check_root_device(aws, &id, spec.launch.devices()).await?;
            *image = Image::with_id(id);
        }
        Ok(spec)
    }

    async fn create(aws: &Aws, create: Create<'_, LaunchTemplateSpec>) -> Result<String, Failure> {
        let mut content = Content::default();
        content.settings.launch.metadata_options = Some(MetadataOptions::for_new_resource(None));
        content.overlay(create.spec, |_| true);
        if let Some(image) = &create.spec.image {
            content.image_id = Some(image.resolve(aws).await?);
        }
        let call = aws
            .ec2
            .create_launch_template()
            .client_token(create.token)
            .launch_template_name(create.name)
            .version_description(versions::OURS)
            .launch_template_data(data::request(&content, &ResponseLaunchTemplateData::builder().build()))
            .tag_specifications(common::tag_specification(ResourceType::LaunchTemplate, create.tags));
        let created = aws.write("ec2:CreateLaunchTemplate", call.send()).await?;
        required(
            created.launch_template.and_then(|template| template.launch_template_id),
            "the template's ID",
        )
    }

    fn batch(path: &str) -> &str {
        if top_level(path) == TAGS { TAGS } else { "version" }
    }

    fn is_carried_along(path: &str) -> bool {
        top_level(path) != TAGS
    }

    /// Drift is left to `update`, as going back to an earlier version makes no new one.
    fn validate_update(update: &Update<'_, LaunchTemplateSpec>) -> Result<(), Failure> {
        if update.changes.iter().all(|change| change.cause == Cause::Drift) {
            return Ok(());
        }
        let settings = LaunchTemplateSpec { name: None, image: None, ..update.present.spec.clone() };
        source::require_no_loss(&settings)?;
        let base = Content { image_id: None, user_data: settings.launch.encoded_user_data(), settings };
        let mut next = base.clone();
        next.overlay(update.wanted, |path| update.change(path).is_some());
        unheld::require_kept(update, &next, &base)
    }

    async fn update(aws: &Aws, update: Update<'_, LaunchTemplateSpec>) -> Result<(), Failure> {
        versions::publish(aws, &update).await
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&LaunchTemplateSpec>) -> Result<(), Failure> {
        // AWS would delete it, and leave those groups unable to launch.
        let groups = Vec::from_iter(users_of_template(aws, id).await?.into_iter().map(|(group, _)| group));
        require_unused(&format!("{id} is still used by the Auto Scaling group"), &groups)?;
        let call = aws.ec2.delete_launch_template().launch_template_id(id);
        aws.write("ec2:DeleteLaunchTemplate", call.send()).await.map(drop)
    }
}
