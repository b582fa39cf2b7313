//! A virtual server.

mod cpu;
mod disks;
mod interfaces;
mod read;
mod restart;
mod run;
mod settings;
mod spec;
mod spot;

use serde_json::{Value, json};

use self::{
    cpu::CPU,
    interfaces::{INTERFACES, PUBLIC_ADDRESS},
    spec::InstanceSpec,
};
use super::{
    common,
    image::{self, Image},
    launch::{self, CREDITS, DEVICES, MetadataOptions, PLACEMENT, PROFILE, USER_DATA},
};
use crate::{
    api::{AppliedByPath, ValueFrom},
    aws::Aws,
    kinds::{
        driver::Permissions,
        events::Events,
        native::{
            kind::{Emit, Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit},
            members,
        },
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, Fields, TokenLife, diff::fields::top_level},
};

/// The path of `Running` or `Stopped`, and the output that has AWS's own word for it.
const STATE: &str = "state";

pub struct Instance;

impl Kind for Instance {
    type Spec = InstanceSpec;

    const INFO: KindInfo = KindInfo {
        name: "Instance",
        plural: "instances",
        description: "A virtual server. New instances require IMDSv2 unless told otherwise.",
    };

    const CAPABILITIES: Capabilities =
        Capabilities { token: TokenLife::Unlimited, ..Capabilities::GENERATED_ID };

    const ARNS_AT_CREATE: &'static [&'static str] = &[DEVICES, launch::USER_DATA_VALUES, PLACEMENT];
    const OUTPUTS: &'static [(&'static str, &'static str)] = &[
        ("state", "Its state, such as running or stopped."),
        ("stateReason", "Why it stopped, while it is stopped."),
        ("privateIpAddress", "Its primary private IPv4 address."),
        ("publicIpAddress", "Its public IPv4 address, if it has one."),
        ("availabilityZone", "The name of its zone."),
        ("imageId", "The image that it was launched from."),
        ("architecture", "Its processor architecture, such as x86_64 or arm64."),
    ];

    const EVENTS: Events = Events::of("ec2", &["*Instance*"], &["instanceId"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &[
            "ec2:DescribeInstances",
            "ec2:DescribeInstanceAttribute",
            "ec2:DescribeInstanceCreditSpecifications",
            "ec2:DescribeInstanceTypes",
            "ec2:DescribeLaunchTemplates",
            "ec2:DescribeSpotInstanceRequests",
            "ec2:DescribeIamInstanceProfileAssociations",
            "ec2:DescribeImages",
            "ec2:DescribeVolumes",
            "ec2:DescribeVolumesModifications",
        ],
        write: &[
            "ec2:RunInstances",
            "ec2:StartInstances",
            "ec2:StopInstances",
            "ec2:ModifyInstanceAttribute",
            "ec2:ModifyInstanceCpuOptions",
            "ec2:ModifyInstanceCreditSpecification",
            "ec2:ModifyInstanceMetadataOptions",
            "ec2:MonitorInstances",
            "ec2:UnmonitorInstances",
            "ec2:AssociateIamInstanceProfile",
            "ec2:ReplaceIamInstanceProfileAssociation",
            "ec2:DisassociateIamInstanceProfile",
            "ec2:ModifyVolume",
            "ec2:CancelSpotInstanceRequests",
            "ec2:TerminateInstances",
            "ec2:CreateTags",
            "ec2:DeleteTags",
            "iam:PassRole",
            // The first Spot instance in an account makes Spot's own role.
            "iam:CreateServiceLinkedRole",
            "ec2:ModifyNetworkInterfaceAttribute",
            "ssm:GetParameters",
            // EBS uses these on the caller's behalf, for any key but AWS's own.
            "kms:CreateGrant",
            "kms:Decrypt",
            "kms:DescribeKey",
            "kms:GenerateDataKeyWithoutPlaintext",
            "kms:ReEncryptFrom",
            "kms:ReEncryptTo",
        ],
    };

    fn fields(spec: &InstanceSpec, fields: &mut Fields) {
        fields.set(image::PATH, &spec.image).fixed();
        launch::lay_out_optional(fields, "subnet", spec.subnet.as_ref()).fixed();
        launch::lay_out_optional(fields, "launchTemplate", spec.launch_template.as_ref()).fixed();
        fields.set("launchTemplateVersion", &spec.launch_template_version).fixed();
        fields.set(PUBLIC_ADDRESS, spec.associate_public_ip_address).fixed();
        for (name, value) in members::members(&spec.placement) {
            fields.set(format!("{PLACEMENT}.{name}"), value).fixed();
        }
        spec.instance_market_options.iter().for_each(|options| spot::lay_out(options, fields));
        spec.interfaces().iter().for_each(|interface| interface.lay_out(fields));
        members::lay_out(fields, CREDITS, &spec.credit_specification);
        fields.set("privateIpAddress", spec.private_ip_address).fixed();
        launch::lay_out_optional(fields, "keyPair", spec.launch.key_pair.as_ref()).fixed();
        fields.set("sourceDestCheck", spec.source_dest_check);
        fields.set(STATE, spec.state).rolled_back_with(STATE).set_after_create();
        spec.launch.lay_out_live_settings(fields);
        // On a stopped instance, the old profile has to go before the new one can come.
        launch::lay_out_optional(fields, PROFILE, spec.launch.instance_profile.as_ref())
            .rolled_back_with(PROFILE);
        disks::lay_out(&spec.launch, fields);
        restart::lay_out(spec, fields);
    }

    /// The security groups are left as they are, since AWS demands one.
    fn initial(_: &AppliedByPath) -> Value {
        json!({launch::METADATA: MetadataOptions::initial()})
    }

    fn ref_slots(spec: &mut InstanceSpec) -> Vec<RefSlot<'_>> {
        let mut ref_slots = spec.launch.ref_slots();
        if let Some(profile) = ref_slots.iter_mut().find(|link| link.kind == "InstanceProfile") {
            profile.output = Some(("uniqueId", &mut spec.profile_id));
        }
        let subnet = spec.subnet.iter_mut().map(|it| RefSlot::at_create("Subnet", it));
        let template = spec.launch_template.iter_mut().map(|it| RefSlot::at_create("LaunchTemplate", it));
        let of_interfaces = spec.network_interfaces.iter_mut().flatten().flat_map(|it| it.ref_slots());
        subnet.chain(ref_slots).chain(template).chain(of_interfaces).collect()
    }

    fn secrets(spec: &mut InstanceSpec) -> Vec<&mut ValueFrom> {
        spec.launch.secrets()
    }

    fn check(spec: &InstanceSpec) -> Result<(), String> {
        spec.check()
    }

    fn conflict(present: &InstanceSpec, wanted: &InstanceSpec) -> Option<String> {
        if let Some(address) = wanted.private_ip_address.filter(|&it| Some(it) == present.private_ip_address)
        {
            return Some(format!("the private address {address}"));
        }
        present
            .interfaces()
            .iter()
            .find_map(|held| wanted.interfaces().iter().find_map(|it| held.conflict(it)))
    }

    fn portable(instance: &mut Resource<InstanceSpec>, wanted: &InstanceSpec) -> Vec<&'static str> {
        let present = &instance.spec;
        let mut fields = vec!["instanceType", PROFILE, "keyPair", "monitoring"];
        // Another subnet may lie in another VPC.
        fields.extend(
            (launch::optional_id(present.subnet.as_ref()) == launch::optional_id(wanted.subnet.as_ref()))
                .then_some("securityGroups"),
        );
        if present.instance_type == wanted.instance_type {
            fields.extend([CPU, CREDITS]);
        }
        // What the spec leaves out is the template's to give. What it has is taken over only if ignored.
        if wanted.launch_template.is_some() {
            let given = members::members(wanted);
            fields.retain(|&field| given.contains_key(field));
        }
        fields.push("sourceDestCheck");
        fields
    }

    fn unportable(present: &InstanceSpec, wanted: &InstanceSpec) -> Option<&'static str> {
        present.launch.unportable(&wanted.launch).filter(|_| wanted.launch_template.is_none())
    }

    fn for_import(instance: &mut Resource<InstanceSpec>) -> LeftOut {
        instance.spec.drop_what_aws_chose();
        // A disk that outlives the instance is imported as a Volume.
        if let Some(disks) = &mut instance.spec.launch.block_device_mappings {
            disks.retain(|disk| disk.ebs.delete_on_termination == Some(true));
        }
        instance.spec.launch.trim()
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, InstanceSpec>) -> Result<(), Failure> {
        read::list(aws, query, emit).await
    }

    async fn inspect(
        aws: &Aws,
        instance: &mut Resource<InstanceSpec>,
        wanted: Option<&InstanceSpec>,
    ) -> Result<(), Failure> {
        read::inspect(aws, instance, wanted).await
    }

    async fn prepare(aws: &Aws, spec: InstanceSpec) -> Result<InstanceSpec, Failure> {
        let mut spec = InstanceSpec { profile_id: None, ..spec };
        if let Some(image) = &mut spec.image {
            let id = image.resolve(aws).await?;
            image::check_root_device(aws, &id, spec.launch.devices()).await?;
            *image = Image::with_id(id);
        }
        Ok(spec)
    }

    async fn create(aws: &Aws, create: Create<'_, InstanceSpec>) -> Result<String, Failure> {
        run::launch(aws, create).await
    }

    fn batch(path: &str) -> &str {
        match top_level(path) {
            "instanceType" | USER_DATA | "ebsOptimized" | CPU => STATE,
            DEVICES | INTERFACES => path,
            other => other,
        }
    }

    fn is_carried_along(path: &str) -> bool {
        top_level(path) == launch::METADATA
    }

    fn validate_update(update: &Update<'_, InstanceSpec>) -> Result<(), Failure> {
        match update.changes.first().map(|first| Self::batch(&first.path)) {
            Some(STATE) => restart::validate_update(update),
            _ => Ok(()),
        }
    }

    async fn update(aws: &Aws, update: Update<'_, InstanceSpec>) -> Result<(), Failure> {
        let Some(first) = update.changes.first() else { return Ok(()) };
        match top_level(Self::batch(&first.path)) {
            STATE => restart::apply(aws, &update).await,
            DEVICES => disks::apply(aws, &update).await,
            INTERFACES => interfaces::set_groups(aws, &update).await,
            CREDITS => cpu::set_credits(aws, &update).await,
            field => settings::apply(aws, &update, field).await,
        }
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&InstanceSpec>) -> Result<(), Failure> {
        disks::spare_volumes(aws, id).await?;
        spot::cancel_request(aws, id).await?;
        let call = aws.ec2.terminate_instances().instance_ids(id);
        let answer = aws.write("ec2:TerminateInstances", call.send()).await;
        answer.map(drop).map_err(|failure| explain_protection(id, failure))
    }
}

/// Stop protection keeps an instance from being terminated too.
fn explain_protection(id: &str, mut failure: Failure) -> Failure {
    let protection = [("disableApiTermination", "termination"), ("disableApiStop", "stop")]
        .into_iter()
        .find(|(field, _)| failure.has_code("OperationNotPermitted") && failure.message.contains(field));
    if let Some((field, against)) = protection {
        failure.message = format!(
            "{id} has {field} on, which a delete never lifts; run `aws ec2 modify-instance-attribute \
             --instance-id {id} --no-disable-api-{against}`"
        );
    }
    failure
}
