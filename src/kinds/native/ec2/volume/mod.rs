//! An EBS volume with a life of its own.

mod attachment;

use aws_sdk_ec2::types::{self as sdk, ResourceType, VolumeAttachmentState, VolumeState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::attachment::Attachment;
use super::{
    common, describe,
    launch::{Ebs, VOLUME_TYPES},
    modify_volume,
};
use crate::{
    api::{AppliedByPath, Arn, IfMissing},
    aws::{Aws, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::{
            kind::{Emit, Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit},
            members,
        },
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, Fields, Life, TokenLife, diff::fields::top_level},
};

const ATTACHMENT: &str = "attachment";
const ENCRYPTED: &str = "encrypted";
/// An output that is there only if it is true.
const GOES_WITH_INSTANCE: &str = "deleteOnTermination";

pub struct Volume;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VolumeSpec {
    /// The zone's name, such as eu-west-1a. Fixed.
    #[schemars(length(min = 1, max = 64))]
    availability_zone: String,
    /// The size in GiB, which can only grow. Default: that of the snapshot. AWS allows four changes of size, type and speed a day.
    #[schemars(range(min = 1, max = 65536))]
    size: Option<i32>,
    /// The type of volume. Default: gp2.
    #[schemars(extend("enum" = VOLUME_TYPES))]
    volume_type: Option<String>,
    /// Operations a second, for gp3, gp3a, io1, io2 and io2a.
    #[schemars(range(min = 100, max = 1_000_000))]
    iops: Option<i32>,
    /// MiB a second, for gp3 and gp3a.
    #[schemars(range(min = 125, max = 100_000))]
    throughput: Option<i32>,
    /// Whether the volume has to be encrypted. An account or a snapshot may encrypt it anyway. Fixed.
    encrypted: Option<bool>,
    /// The ARN of the KMS key to encrypt with. May be an arnOf. Fixed.
    kms_key_id: Option<Arn>,
    /// The snapshot to start from. Fixed.
    #[schemars(length(min = 1, max = 64))]
    snapshot_id: Option<String>,
    /// Where the volume is attached, or {} for nowhere. One that was attached to another instance by hand is left there.
    attachment: Option<Attachment>,
    /// Whether the volume may be taken from a running instance, to move or delete it. Otherwise that stalls with DetachRequired. Unmount it first: what has not been written yet is lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    allow_detach: Option<bool>,
}

impl VolumeSpec {
    fn allows_detach(&self) -> bool {
        self.allow_detach == Some(true)
    }

    fn ebs(&self) -> Ebs {
        Ebs {
            volume_size: self.size,
            volume_type: self.volume_type.clone(),
            iops: self.iops,
            throughput: self.throughput,
            encrypted: self.encrypted,
            kms_key_id: self.kms_key_id.clone(),
            ..Ebs::default()
        }
    }
}

impl Kind for Volume {
    type Spec = VolumeSpec;

    const INFO: KindInfo = KindInfo {
        name: "Volume",
        plural: "volumes",
        description: "An EBS volume. By default it outlives its object, and one that goes missing is not made again.",
    };

    const CAPABILITIES: Capabilities = Capabilities {
        token: TokenLife::Unlimited,
        holds_data: true,
        if_missing: IfMissing::Stall,
        dismantles: &[ATTACHMENT],
        ..Capabilities::LISTED_WHOLE
    };

    const ARNS_AT_CREATE: &'static [&'static str] = &["kmsKeyId"];
    const OUTPUTS: &'static [(&'static str, &'static str)] = &[
        ("state", "Its state, such as available or in-use."),
        ("deleteOnTermination", "Shown, as true, only while it would be deleted with its instance."),
        ("size", "Its size in GiB."),
        ("volumeType", "Its type, such as gp3."),
        ("iops", "Its I/O operations a second, if its type has such a figure."),
        ("throughput", "Its throughput in MiB a second, if its type has such a figure."),
    ];

    const EVENTS: Events = Events::of("ec2", &["*Volume"], &["volumeId"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeVolumes", "ec2:DescribeVolumesModifications", "ec2:DescribeInstances"],
        write: &[
            "ec2:CreateVolume",
            "ec2:ModifyVolume",
            "ec2:AttachVolume",
            "ec2:DetachVolume",
            "ec2:DeleteVolume",
            "ec2:CreateTags",
            "ec2:DeleteTags",
            // EBS uses these on the caller's behalf, for any key but AWS's own.
            "kms:CreateGrant",
            "kms:Decrypt",
            "kms:DescribeKey",
            "kms:GenerateDataKeyWithoutPlaintext",
            "kms:ReEncryptFrom",
            "kms:ReEncryptTo",
        ],
    };

    fn fields(spec: &VolumeSpec, fields: &mut Fields) {
        fields.set("availabilityZone", &spec.availability_zone).fixed();
        fields.set("size", spec.size);
        fields.set("volumeType", &spec.volume_type);
        fields.set("iops", spec.iops);
        fields.set("throughput", spec.throughput);
        fields.set(ENCRYPTED, spec.encrypted).fixed();
        fields.set("kmsKeyId", &spec.kms_key_id).fixed().checked_after_create();
        fields.set("snapshotId", &spec.snapshot_id).fixed();
        if let Some(attachment) = &spec.attachment {
            let field = fields.set(ATTACHMENT, attachment.to_text()).refers_to(&attachment.instance);
            field.rolled_back_with(ATTACHMENT);
        }
    }

    fn initial(_: &AppliedByPath) -> Value {
        json!({ATTACHMENT: {}})
    }

    fn ref_slots(spec: &mut VolumeSpec) -> Vec<RefSlot<'_>> {
        let instance = spec.attachment.iter_mut().filter_map(|attachment| attachment.instance.as_mut());
        instance.map(|instance| RefSlot::attached_to("Instance", instance)).collect()
    }

    fn check(spec: &VolumeSpec) -> Result<(), String> {
        spec.ebs().check_volume().map_err(|error| format!("spec.{error}"))
    }

    fn conflict(present: &VolumeSpec, wanted: &VolumeSpec) -> Option<String> {
        let [present, wanted] = [present, wanted].map(|spec| spec.attachment.as_ref()?.place());
        let (instance, device) = wanted.filter(|_| wanted == present)?;
        Some(format!("the device {device} of {instance}"))
    }

    fn portable(volume: &mut Resource<VolumeSpec>, wanted: &VolumeSpec) -> Vec<&'static str> {
        // Another snapshot may need more room.
        let has_same_source = wanted.snapshot_id.is_none() || wanted.snapshot_id == volume.spec.snapshot_id;
        let mut fields = Vec::from_iter(has_same_source.then_some("size"));
        if volume.spec.encrypted == Some(true) && wanted.encrypted != Some(false) {
            fields.extend(["encrypted", "kmsKeyId"]);
        }
        if wanted.volume_type.is_none() || wanted.volume_type == volume.spec.volume_type {
            fields.extend(["volumeType", "iops", "throughput"]);
        }
        fields
    }

    fn for_import(volume: &mut Resource<VolumeSpec>) -> LeftOut {
        if volume.meta.outputs.contains_key(GOES_WITH_INSTANCE) {
            return Err("it is one of an instance's own disks, and is deleted with it");
        }
        Ok(Vec::new())
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, VolumeSpec>) -> Result<(), Failure> {
        let filters = common::filters(query, "volume-id");
        describe::each::volumes(aws, filters, |volume| emit(resource(aws, &volume)?)).await
    }

    fn align(volume: &mut Resource<VolumeSpec>, wanted: Option<&VolumeSpec>) {
        // An account that encrypts by default would do so to every replacement too.
        if wanted.is_some_and(|wanted| wanted.encrypted == Some(false)) {
            volume.unverifiable.push(ENCRYPTED);
        }
    }

    async fn create(aws: &Aws, create: Create<'_, VolumeSpec>) -> Result<String, Failure> {
        let Create { spec, token, tags, .. } = create;
        let call = aws
            .ec2
            .create_volume()
            .client_token(token)
            .availability_zone(&spec.availability_zone)
            .set_size(spec.size)
            .set_volume_type(spec.volume_type.as_deref().map(Into::into))
            .set_iops(spec.iops)
            .set_throughput(spec.throughput)
            .set_encrypted(spec.encrypted)
            .set_kms_key_id(Arn::text_of(spec.kms_key_id.as_ref()))
            .set_snapshot_id(spec.snapshot_id.clone())
            .tag_specifications(common::tag_specification(ResourceType::Volume, tags));
        required(aws.write("ec2:CreateVolume", call.send()).await?.volume_id, "the volume's ID")
    }

    fn batch(path: &str) -> &str {
        match top_level(path) {
            "size" | "volumeType" | "iops" | "throughput" => "modification",
            other => other,
        }
    }

    async fn update(aws: &Aws, update: Update<'_, VolumeSpec>) -> Result<(), Failure> {
        if let Some(change) = update.change(ATTACHMENT) {
            return attachment::move_to(aws, update.id(), change, update.wanted.allows_detach()).await;
        }
        let due = members::overlaid(&VolumeSpec::default(), update.wanted, |name| update.touches(name));
        modify_volume::modify(aws, update.id(), &update.present.spec.ebs(), &due.ebs()).await
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, spec: Option<&VolumeSpec>) -> Result<(), Failure> {
        let (instance, may_detach) = (
            spec.and_then(|spec| spec.attachment.as_ref()?.instance.as_ref()),
            spec.is_some_and(VolumeSpec::allows_detach),
        );
        let delete = || aws.write("ec2:DeleteVolume", aws.ec2.delete_volume().volume_id(id).send());
        // Tried first, so that a volume that may not be deleted stays attached.
        match delete().await {
            Err(failure) if failure.has_code("VolumeInUse") => {}
            outcome => return outcome.map(drop),
        }
        let mut has_detached = false;
        for volume in describe::volumes(aws, describe::with("volume-id", id)).await? {
            let found = resource(aws, &volume)?.meta;
            has_detached |= attachment::release(aws, &volume, &found, instance, may_detach).await?;
        }
        delete().await.map(drop).map_err(|failure| failure.after_disruption(has_detached))
    }
}

fn resource(aws: &Aws, volume: &sdk::Volume) -> Result<Resource<VolumeSpec>, Failure> {
    let mut found = common::found(aws, &ResourceType::Volume, volume.volume_id(), volume.tags())?;
    found.life = match volume.state() {
        Some(VolumeState::Creating) => Life::Starting,
        Some(VolumeState::Deleting) => Life::Ending,
        Some(VolumeState::Deleted) => Life::Ended,
        _ => Life::Live,
    };
    found.unusable = obstacle(volume).map(|obstacle| format!("{} {obstacle}", found.id));
    let ebs = Ebs::of(volume);
    found.output("state", volume.state());
    found.output(
        GOES_WITH_INSTANCE,
        volume.attachments().iter().filter_map(|it| it.delete_on_termination).find(|&it| it),
    );
    found.output("size", volume.size);
    found.output("volumeType", ebs.volume_type.as_ref());
    found.output("iops", volume.iops);
    found.output("throughput", volume.throughput);
    let spec = VolumeSpec {
        availability_zone: required(volume.availability_zone.clone(), "the volume's zone")?,
        size: ebs.volume_size,
        volume_type: ebs.volume_type,
        iops: ebs.iops,
        throughput: ebs.throughput,
        encrypted: ebs.encrypted,
        kms_key_id: ebs.kms_key_id,
        snapshot_id: ebs.snapshot_id,
        attachment: Some(Attachment::of(volume)),
        allow_detach: None,
    };
    Ok(Resource::new(found, spec))
}

fn obstacle(volume: &sdk::Volume) -> Option<String> {
    if volume.state() == Some(&VolumeState::Error) {
        return Some("has failed in AWS; restore it from a snapshot".to_owned());
    }
    volume.attachments().iter().find_map(|attachment| {
        let instance = attachment.instance_id()?;
        match attachment.state()? {
            VolumeAttachmentState::Attaching => Some(format!("is being attached to {instance}")),
            VolumeAttachmentState::Detaching | VolumeAttachmentState::Busy => {
                Some(format!("is being detached from {instance}, which has to unmount it"))
            }
            _ => None,
        }
    })
}
