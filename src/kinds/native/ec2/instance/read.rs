//! Turning an instance back into a spec.

use aws_sdk_ec2::types::{
    self as sdk, InstanceAttributeName as Attribute, InstanceStateName, MonitoringState, ResourceType,
};

use super::{
    STATE,
    cpu::{self, CpuOptions},
    disks,
    interfaces::{self, PUBLIC_ADDRESS},
    spec::{InstanceSpec, State},
    spot,
};
use crate::{
    api::Ref,
    aws::{Aws, OrMissing},
    kinds::{
        native::{
            ec2::{
                common, describe,
                image::{self, Image},
                launch::{
                    self, Launch, MarketOptions, MetadataOptions, read_metadata_options, read_placement,
                },
            },
            kind::{Emit, Query},
        },
        resource::Resource,
    },
    plan::{Failure, Life},
};

pub const ARCHITECTURE: &str = "architecture";
const IMAGE_ID: &str = "imageId";
/// The tags in which AWS notes the template of a launch.
const TEMPLATE_TAG: &str = "aws:ec2launchtemplate:id";
const VERSION_TAG: &str = "aws:ec2launchtemplate:version";

/// The reasons for which AWS stops or terminates an instance that it could not start.
const FAILED_LAUNCH: [&str; 5] = [
    "Client.InternalError",
    "Client.Invalid",
    "Client.VolumeLimitExceeded",
    "Server.InsufficientInstanceCapacity",
    "Server.InternalError",
];

pub async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, InstanceSpec>) -> Result<(), Failure> {
    let mut visit =
        |instances: &[sdk::Instance]| instances.iter().try_for_each(|it| emit(resource(aws, it)?));
    match query {
        Query::Ids(ids) => visit(&describe::instances(aws, ids).await?),
        Query::Tags(tags) => {
            let filters = Some(common::tag_filters(tags));
            describe::each::reservations(aws, filters, |reservation| visit(reservation.instances())).await
        }
    }
}

pub async fn inspect(
    aws: &Aws,
    instance: &mut Resource<InstanceSpec>,
    wanted: Option<&InstanceSpec>,
) -> Result<(), Failure> {
    if instance.spec.associate_public_ip_address.is_none() {
        instance.unverifiable.push(PUBLIC_ADDRESS);
    }
    // A stopped instance is on no host.
    if instance.spec.state == Some(State::Stopped) {
        instance.unverifiable.push("placement.hostId");
    }
    if !instance.meta.is_alive() {
        instance.unverifiable.extend(spot::TERMS);
        instance.unverifiable.extend([image::PATH, "subnet", "privateIpAddress", "securityGroups"]);
        return Ok(());
    }
    if let Some(id) = instance.meta.outputs.get(IMAGE_ID) {
        let wanted = wanted.and_then(|wanted| wanted.image.as_ref());
        instance.spec.image = Some(Image::describe(aws, id, wanted, &mut instance.unverifiable).await?);
    }
    if let Some(wanted) = wanted {
        word_as(&mut instance.spec, wanted);
        excuse_deleted_template(aws, &mut instance.spec, wanted).await?;
    }
    inspect_spot_terms(aws, instance, wanted).await?;
    cpu::inspect(aws, &instance.meta.id, &mut instance.spec, wanted).await?;
    instance.spec.network_interfaces = interfaces::read(aws, &instance.meta.id, wanted).await?;
    let wanted = wanted.map(|wanted| &wanted.launch);
    let (found, launch) = (&instance.meta, &mut instance.spec.launch);
    launch.block_device_mappings = disks::read(aws, found, wanted).await?;

    let read = |attribute| {
        let call = aws.ec2.describe_instance_attribute().instance_id(&found.id).attribute(attribute);
        aws.read("ec2:DescribeInstanceAttribute", call.send())
    };
    let is_on = |flag: Option<sdk::AttributeBooleanValue>| Some(flag.and_then(|it| it.value) == Some(true));
    if wanted.is_none_or(|wanted| wanted.written_user_data().is_some()) {
        let encoded = read(Attribute::UserData).await?.user_data.and_then(|data| data.value);
        launch.user_data = launch::decode_user_data(encoded.as_deref());
    }
    if wanted.is_none_or(|wanted| wanted.disable_api_termination.is_some()) {
        launch.disable_api_termination =
            is_on(read(Attribute::DisableApiTermination).await?.disable_api_termination);
    }
    if wanted.is_none_or(|wanted| wanted.disable_api_stop.is_some()) {
        launch.disable_api_stop = is_on(read(Attribute::DisableApiStop).await?.disable_api_stop);
    }
    if wanted.is_none_or(|wanted| wanted.instance_initiated_shutdown_behavior.is_some()) {
        let answer = read(Attribute::InstanceInitiatedShutdownBehavior).await?;
        launch.instance_initiated_shutdown_behavior =
            answer.instance_initiated_shutdown_behavior.and_then(|behavior| behavior.value);
    }
    Ok(())
}

async fn inspect_spot_terms(
    aws: &Aws,
    instance: &mut Resource<InstanceSpec>,
    wanted: Option<&InstanceSpec>,
) -> Result<(), Failure> {
    let is_managed = wanted.is_none_or(|wanted| {
        wanted.instance_market_options.as_ref().is_some_and(|it| it.spot_options.is_some())
    });
    let Some(options) =
        instance.spec.instance_market_options.as_mut().filter(|it| is_managed && it.is_spot())
    else {
        return Ok(());
    };
    options.spot_options = spot::read_terms(aws, &instance.meta.id).await?;
    if options.spot_options.is_none() {
        instance.unverifiable.extend(spot::TERMS);
    }
    Ok(())
}

/// A template that is deleted by hand comes back with another ID, which must not replace its instances.
async fn excuse_deleted_template(
    aws: &Aws,
    present: &mut InstanceSpec,
    wanted: &InstanceSpec,
) -> Result<(), Failure> {
    let [held, current] = [&*present, wanted].map(|spec| spec.launch_template.as_ref()?.id.clone());
    let Some((held, current)) = held.zip(current).filter(|(held, current)| held != current) else {
        return Ok(());
    };
    let call = aws.ec2.describe_launch_templates().launch_template_ids(held);
    let answer = aws.read("ec2:DescribeLaunchTemplates", call.send()).await;
    if answer.or_missing("InvalidLaunchTemplateId.NotFound")?.is_none() {
        present.launch_template = Some(Ref::to_id(current));
    }
    Ok(())
}

fn word_as(present: &mut InstanceSpec, wanted: &InstanceSpec) {
    // An instance holds its profile by ID, so a new one of the same name gives it no credentials.
    if let (Some(held), Some(current)) = (&present.profile_id, &wanted.profile_id)
        && held != current
        && let Some(profile) = &mut present.launch.instance_profile
        && wanted.launch.instance_profile.as_ref() == Some(profile)
    {
        *profile = Ref::to_id(format!("{} (deleted, {held})", profile.as_str()));
    }
    // While the metadata service is off, its other options cannot be set, and do nothing.
    if let (Some(options), Some(wanted)) =
        (&mut present.launch.metadata_options, &wanted.launch.metadata_options)
        && options.is_disabled()
        && wanted.http_endpoint.as_deref() != Some("enabled")
    {
        *options = MetadataOptions { http_endpoint: options.http_endpoint.clone(), ..wanted.clone() };
    }
}

fn resource(aws: &Aws, instance: &sdk::Instance) -> Result<Resource<InstanceSpec>, Failure> {
    let mut found = common::found(aws, &ResourceType::Instance, instance.instance_id(), instance.tags())?;
    let state = instance.state().and_then(sdk::InstanceState::name);
    let failure = launch_failure(instance);
    (found.life, found.unusable) = match state {
        Some(InstanceStateName::Pending) => (Life::Starting, None),
        Some(InstanceStateName::Stopping) => (Life::Live, Some(format!("{} is stopping", found.id))),
        Some(InstanceStateName::ShuttingDown) => (Life::Ending, None),
        Some(InstanceStateName::Terminated) => {
            (Life::Ended, failure.map(|why| format!("AWS terminated {}: {why}", found.id)))
        }
        _ => (Life::Live, None),
    };
    if state == Some(&InstanceStateName::Stopped) {
        found.setback =
            failure.map(|why| (STATE, format!("{} stopped again as it started: {why}", found.id)));
        found.output("stateReason", instance.state_reason().and_then(sdk::StateReason::message));
    }
    found.output(STATE, state);
    found.output("privateIpAddress", instance.private_ip_address());
    found.output("publicIpAddress", instance.public_ip_address());
    found.output("availabilityZone", instance.placement().and_then(sdk::Placement::availability_zone));
    found.output(IMAGE_ID, instance.image_id());
    found.output(ARCHITECTURE, instance.architecture());
    let is_down = matches!(state, Some(InstanceStateName::Stopping | InstanceStateName::Stopped));
    let primary = describe::primary_of_several(instance);
    let groups = primary.map_or(instance.security_groups(), |interface| interface.groups());
    let groups: Vec<Ref> = groups.iter().filter_map(|it| it.group_id().map(Ref::to_id)).collect();
    let monitoring = instance.monitoring().and_then(sdk::Monitoring::state);
    let spec = InstanceSpec {
        launch_template: found.tag(TEMPLATE_TAG).map(Ref::to_id),
        launch_template_version: found.tag(VERSION_TAG).map(str::to_owned),
        image: Some(Image::with_id(instance.image_id().unwrap_or_default())),
        instance_type: instance.instance_type().map(|name| name.as_str().to_owned()),
        // A terminated instance has none.
        subnet: Some(Ref::to_id(instance.subnet_id().unwrap_or_default())),
        associate_public_ip_address: interfaces::has_public_address(instance),
        network_interfaces: None,
        instance_market_options: Some(MarketOptions {
            market_type: instance.instance_lifecycle().map(|market| market.as_str().to_owned()),
            spot_options: None,
        }),
        placement: instance.placement().map(|placement| read_placement!(placement)),
        cpu_options: instance.cpu_options().and_then(CpuOptions::of),
        credit_specification: None,
        private_ip_address: instance.private_ip_address().and_then(|address| address.parse().ok()),
        source_dest_check: primary
            .map_or(instance.source_dest_check, |interface| interface.source_dest_check),
        state: Some(if is_down { State::Stopped } else { State::Running }),
        allow_restart: None,
        // IAM's unique IDs are letters and digits. Anything else cannot be compared with one.
        profile_id: instance
            .iam_instance_profile()
            .and_then(|it| it.id.clone())
            .filter(|id| !id.contains('-')),
        launch: Launch {
            security_groups: Some(groups).filter(|groups| !groups.is_empty()),
            instance_profile: launch::named(None, instance.iam_instance_profile().and_then(|it| it.arn())),
            key_pair: launch::named(instance.key_name(), None),
            metadata_options: instance.metadata_options().map(|options| read_metadata_options!(options)),
            monitoring: Some(matches!(monitoring, Some(MonitoringState::Enabled | MonitoringState::Pending))),
            ebs_optimized: instance.ebs_optimized,
            ..Launch::default()
        },
    };
    Ok(Resource::new(found, spec))
}

fn launch_failure(instance: &sdk::Instance) -> Option<&str> {
    let reason = instance.state_reason()?;
    let code = reason.code().filter(|code| FAILED_LAUNCH.iter().any(|failure| code.starts_with(failure)))?;
    Some(reason.message().unwrap_or(code))
}
