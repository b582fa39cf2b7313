//! Where a volume is attached.

use aws_sdk_ec2::types::{self as sdk, InstanceStateName, VolumeAttachmentState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    api::{Key, Ref, ownership},
    aws::Aws,
    kinds::native::{
        ec2::{
            common,
            describe::{self, with},
            instance::Instance,
        },
        kind::Kind,
    },
    plan::{Cause, Change, Failure, FailureClass, ResourceMeta},
};

const ATTACH: &str = "ec2:AttachVolume";
/// Between the instance and the device, where an attachment is laid out as text.
const AS: &str = " as ";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.instance) == has(self.device)",
    "message": "give both instance and device, or neither",
}]))]
pub struct Attachment {
    /// The instance, which must be in the volume's zone.
    pub instance: Option<Ref>,
    /// The device, such as /dev/sdf.
    #[schemars(length(min = 1, max = 64))]
    pub device: Option<String>,
}

impl Attachment {
    pub fn of(volume: &sdk::Volume) -> Self {
        holders(volume).first().map_or_else(Self::default, |holder| Self {
            instance: holder.instance_id().map(Ref::to_id),
            device: holder.device.clone(),
        })
    }

    pub fn to_text(&self) -> String {
        self.place().map(|(instance, device)| format!("{instance}{AS}{device}")).unwrap_or_default()
    }

    /// The instance and the device, unless it stands for none.
    pub fn place(&self) -> Option<(&str, &str)> {
        self.instance.as_ref().map(Ref::as_str).zip(self.device.as_deref())
    }
}

/// The attachments that are not on their way out.
fn holders(volume: &sdk::Volume) -> Vec<&sdk::VolumeAttachment> {
    use VolumeAttachmentState::{Detached, Detaching};
    volume.attachments().iter().filter(|it| !matches!(it.state(), Some(Detaching | Detached))).collect()
}

/// Until a detach has finished, AWS answers the attach with VolumeInUse, and this is called again.
/// Only an edit takes the volume from another instance, which may be writing to it.
pub async fn move_to(aws: &Aws, id: &str, change: &Change, may_detach: bool) -> Result<(), Failure> {
    let place = change.text().and_then(|text| text.split_once(AS));
    let attach = place
        .map(|(instance, device)| aws.ec2.attach_volume().volume_id(id).instance_id(instance).device(device));
    let mut has_detached = false;
    for volume in describe::volumes(aws, with("volume-id", id)).await? {
        match holders(&volume)[..] {
            [] => {}
            [holder] if holder.instance_id().zip(holder.device()) == place => return Ok(()),
            [holder]
                if change.cause == Cause::Edit
                    || place.is_some_and(|(it, _)| holder.instance_id() == Some(it)) =>
            {
                if let Some((place, attach)) = place.zip(attach.clone()) {
                    check_destination(aws, &volume, place).await?;
                    aws.require_permission(ATTACH, attach.dry_run(true).send()).await?;
                }
                detach(aws, id, holder, may_detach).await?;
                has_detached = true;
            }
            [holder] => {
                let instance = holder.instance_id().unwrap_or("another service");
                let message =
                    format!("{id} was attached to {instance} outside Stayput; unmount and detach it there");
                return Err(Failure::new(FailureClass::Rejected, message));
            }
            _ => {
                let message = format!("{id} is attached to several instances; leave spec.attachment out");
                return Err(Failure::new(FailureClass::Rejected, message));
            }
        }
    }
    let Some(attach) = attach else { return Ok(()) };
    aws.write(ATTACH, attach.send()).await.map(drop).map_err(|failure| failure.after_disruption(has_detached))
}

/// A volume stays where it is if it could not go where it is wanted.
async fn check_destination(
    aws: &Aws,
    volume: &sdk::Volume,
    (id, device): (&str, &str),
) -> Result<(), Failure> {
    let refuse = |class, why: String| Err(Failure::new(class, format!("spec.attachment: {id} {why}")));
    if device.contains("nvme") {
        let why = format!("takes a device such as /dev/sdf; {device} is only what its system calls a disk");
        return refuse(FailureClass::Rejected, why);
    }
    let Some(instance) = describe::instance(aws, id).await? else {
        return refuse(FailureClass::NotFound, "does not exist".to_owned());
    };
    let zone = instance.placement().and_then(sdk::Placement::availability_zone).unwrap_or_default();
    let is_taken = instance.block_device_mappings().iter().any(|it| it.device_name() == Some(device));
    match instance.state().and_then(sdk::InstanceState::name) {
        _ if Some(zone) != volume.availability_zone() => {
            refuse(FailureClass::Rejected, format!("is in {zone}, which is not the volume's zone"))
        }
        _ if is_taken => refuse(FailureClass::Rejected, format!("already has a disk at {device}")),
        Some(InstanceStateName::Running | InstanceStateName::Stopped) | None => Ok(()),
        Some(state) => refuse(FailureClass::Busy, format!("is {state}")),
    }
}

/// Undoes the attachment that the spec asks for. Any other is somebody else's, and blocks the delete.
/// Returns whether there was one.
pub async fn release(
    aws: &Aws,
    volume: &sdk::Volume,
    found: &ResourceMeta,
    ours: Option<&Ref>,
    may_detach: bool,
) -> Result<bool, Failure> {
    let holders = holders(volume);
    for holder in &holders {
        let instance = holder.instance_id().unwrap_or("another service");
        if !is_named_by(aws, instance, ours, found).await? {
            let message =
                format!("{} is attached to {instance}, which the spec does not ask for; detach it", found.id);
            return Err(Failure::new(FailureClass::Busy, message));
        }
    }
    for holder in &holders {
        detach(aws, &found.id, holder, may_detach).await?;
    }
    Ok(!holders.is_empty())
}

/// A delete may get its references unresolved, so an object's instance is told by its tags.
async fn is_named_by(
    aws: &Aws,
    instance: &str,
    target: Option<&Ref>,
    volume: &ResourceMeta,
) -> Result<bool, Failure> {
    let Some(target) = target else { return Ok(false) };
    let own_namespace = volume.tag(ownership::OWNER).and_then(|owner| owner.split('/').nth(1));
    let (Some(name), Some(namespace)) = (&target.name, target.namespace.as_deref().or(own_namespace)) else {
        return Ok(target.id.as_deref() == Some(instance));
    };
    let key = Key { kind: Instance::INFO.name.into(), namespace: namespace.into(), name: name.clone() };
    let Some(described) = describe::instance(aws, instance).await? else { return Ok(false) };
    let found = common::found(aws, &sdk::ResourceType::Instance, Some(instance), described.tags())?;
    Ok(found.tag(ownership::OWNER) == Some(&ownership::owner(&key))
        && found.tag(ownership::CLUSTER) == volume.tag(ownership::CLUSTER))
}

/// Only a stopped instance loses a disk unasked. It is never forced, so that the instance can flush it.
async fn detach(
    aws: &Aws,
    id: &str,
    holder: &sdk::VolumeAttachment,
    may_detach: bool,
) -> Result<(), Failure> {
    if let Some(name) = holder.instance_id().filter(|_| !may_detach) {
        let instance = describe::instance(aws, name).await?;
        match instance.as_ref().and_then(|instance| instance.state()?.name()) {
            Some(InstanceStateName::Stopped | InstanceStateName::Terminated) => {}
            Some(InstanceStateName::Running | InstanceStateName::Pending) => {
                let message = format!(
                    "{id} is attached to {name}, which is running; unmount it and set allowDetach: true, or stop the instance"
                );
                return Err(Failure::new(FailureClass::DetachRequired, message));
            }
            _ => {
                return Err(Failure::new(
                    FailureClass::Busy,
                    format!("waiting for {name} to let go of {id}"),
                ));
            }
        }
    }
    let call = aws.ec2.detach_volume().volume_id(id).set_instance_id(holder.instance_id.clone());
    aws.write("ec2:DetachVolume", call.send()).await.map(drop)
}
