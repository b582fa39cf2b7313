//! The disks that an instance was launched with. Those that its spec does not name are left alone.

use aws_sdk_ec2::types as sdk;

use super::spec::InstanceSpec;
use crate::{
    api::ownership,
    aws::Aws,
    kinds::{
        native::{
            ec2::{
                common, describe,
                launch::{BlockDeviceMapping, DEVICES, Ebs, Launch},
                modify_volume,
            },
            kind::Query,
            members,
        },
        resource::Update,
    },
    plan::{Change, Failure, FailureClass, Fields, Life, ResourceMeta},
};

/// That a disk is there, and what it was made from. Only a launch settles either.
const SOURCES: &str = "blockDeviceMappings.source";

struct Disk {
    volume_id: String,
    mapping: BlockDeviceMapping,
    /// Whether it is, or was, the resource of a Volume.
    is_volume: bool,
}

pub fn lay_out(launch: &Launch, fields: &mut Fields) {
    for BlockDeviceMapping { device_name, ebs } in launch.devices() {
        let mut settings = ebs.clone();
        let source = Ebs {
            encrypted: settings.encrypted.take(),
            kms_key_id: settings.kms_key_id.take(),
            snapshot_id: settings.snapshot_id.take(),
            ..Ebs::default()
        };
        let entry = fields.entry(SOURCES, device_name, members::members(&source)).fixed();
        if source.kms_key_id.is_some() {
            entry.checked_after_create();
        }
        fields.entry(DEVICES, device_name, members::members(&settings));
    }
}

/// The disks and the settings that `wanted` manages.
pub async fn read(
    aws: &Aws,
    instance: &ResourceMeta,
    wanted: Option<&Launch>,
) -> Result<Option<Vec<BlockDeviceMapping>>, Failure> {
    // A pending instance shows no disks yet.
    if let Some(wanted) = wanted.filter(|it| it.devices().is_empty() || instance.life == Life::Starting) {
        return Ok(wanted.block_device_mappings.clone());
    }
    let disks = attached(aws, &instance.id).await?.into_iter();
    let Some(wanted) = wanted else {
        return Ok(Some(disks.filter(|disk| !disk.is_volume).map(|disk| disk.mapping).collect()));
    };
    let managed = disks.filter_map(|Disk { mapping: BlockDeviceMapping { device_name, ebs }, .. }| {
        let wanted = wanted.device(&device_name)?;
        let mut ebs = members::managed(&ebs, wanted);
        // An account that encrypts by default would do so to every replacement too.
        if wanted.encrypted == Some(false) {
            ebs.encrypted = wanted.encrypted;
        }
        Some(BlockDeviceMapping { device_name, ebs })
    });
    Ok(Some(managed.collect()))
}

pub async fn apply(aws: &Aws, update: &Update<'_, InstanceSpec>) -> Result<(), Failure> {
    let (id, disks) = (update.id(), attached(aws, update.id()).await?);
    for name in update.changes.iter().filter_map(Change::key) {
        let Some(wanted) = update.wanted.launch.device(name) else { continue };
        let Some(Disk { volume_id, mapping, .. }) =
            disks.iter().find(|disk| disk.mapping.device_name == name)
        else {
            let message = format!("{id} has no disk {name}, and can gain one only from a Volume");
            return Err(Failure::new(FailureClass::Rejected, message));
        };
        if let Some(delete) =
            wanted.delete_on_termination.filter(|&it| Some(it) != mapping.ebs.delete_on_termination)
        {
            set_delete_on_termination(aws, id, name, delete).await?;
        }
        modify_volume::modify(aws, volume_id, &mapping.ebs, wanted).await?;
    }
    Ok(())
}

/// A Volume's resource goes only by its own object's deletion policy, never along with an instance.
pub async fn spare_volumes(aws: &Aws, id: &str) -> Result<(), Failure> {
    for Disk { mapping, is_volume, .. } in attached(aws, id).await? {
        if is_volume && mapping.ebs.delete_on_termination == Some(true) {
            set_delete_on_termination(aws, id, &mapping.device_name, false).await?;
        }
    }
    Ok(())
}

async fn set_delete_on_termination(aws: &Aws, id: &str, name: &str, delete: bool) -> Result<(), Failure> {
    let ebs = sdk::EbsInstanceBlockDeviceSpecification::builder().delete_on_termination(delete);
    let device = sdk::InstanceBlockDeviceMappingSpecification::builder().device_name(name).ebs(ebs.build());
    let call = aws.ec2.modify_instance_attribute().instance_id(id).block_device_mappings(device.build());
    aws.write("ec2:ModifyInstanceAttribute", call.send()).await.map(drop)
}

async fn attached(aws: &Aws, id: &str) -> Result<Vec<Disk>, Failure> {
    let not_shown = || Failure::new(FailureClass::Busy, format!("AWS does not show the disks of {id} yet"));
    let instance = describe::instance(aws, id).await?.ok_or_else(not_shown)?;
    let devices: Vec<_> = instance
        .block_device_mappings()
        .iter()
        .filter_map(|device| Some((device.device_name()?, device.ebs()?.volume_id()?, device.ebs()?)))
        .collect();
    let ids: Vec<String> = devices.iter().map(|&(_, volume_id, _)| volume_id.to_owned()).collect();
    let volumes = if ids.is_empty() {
        Vec::new()
    } else {
        describe::volumes(aws, common::filters(Query::Ids(&ids), "volume-id")).await?
    };
    let disks = devices.into_iter().map(|(name, volume_id, device)| {
        let volume = volumes.iter().find(|it| it.volume_id() == Some(volume_id)).ok_or_else(not_shown)?;
        let ebs = Ebs { delete_on_termination: device.delete_on_termination, ..Ebs::of(volume) };
        Ok(Disk {
            volume_id: volume_id.to_owned(),
            mapping: BlockDeviceMapping { device_name: name.to_owned(), ebs },
            is_volume: volume.tags().iter().any(|tag| tag.key() == Some(ownership::OWNER)),
        })
    });
    disks.collect()
}
