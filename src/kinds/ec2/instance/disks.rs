//! The disks that an instance was launched with. Those that its spec does not name are left alone.

use aws_sdk_ec2::types::{self as sdk, Filter};

use super::spec::InstanceSpec;
use crate::{
    aws::Aws,
    kinds::{
        Query, Update,
        ec2::{
            launch::{BlockDeviceMapping, DEVICES, Ebs, Launch},
            volume,
        },
        members,
    },
    plan::{Change, Failure, FailureClass, Fields, Found, Life},
};

/// That a disk is there, and what it was made from. Only a launch settles either.
const SOURCES: &str = "blockDeviceMappings.source";

struct Disk {
    volume_id: String,
    mapping: BlockDeviceMapping,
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
        fields.entry(SOURCES, device_name, members::members(&source)).fixed();
        fields.entry(DEVICES, device_name, members::members(&settings));
    }
}

/// The disks and the settings that `wanted` manages.
pub async fn read(
    aws: &Aws,
    instance: &Found,
    wanted: Option<&Launch>,
) -> Result<Option<Vec<BlockDeviceMapping>>, Failure> {
    // A pending instance shows no disks yet.
    if let Some(wanted) = wanted.filter(|it| it.devices().is_empty() || instance.life == Life::Starting) {
        return Ok(wanted.block_device_mappings.clone());
    }
    let mappings = attached(aws, &instance.id).await?.into_iter().map(|disk| disk.mapping);
    let Some(wanted) = wanted else { return Ok(Some(mappings.collect())) };
    let managed = mappings.filter_map(|BlockDeviceMapping { device_name, ebs }| {
        let ebs = members::managed(&ebs, wanted.device(&device_name)?);
        Some(BlockDeviceMapping { device_name, ebs })
    });
    Ok(Some(managed.collect()))
}

pub async fn apply(aws: &Aws, update: &Update<'_, InstanceSpec>) -> Result<(), Failure> {
    let (id, disks) = (update.id(), attached(aws, update.id()).await?);
    for name in update.changes.iter().filter_map(Change::key) {
        let Some(wanted) = update.wanted.launch.device(name) else { continue };
        let Some(Disk { volume_id, mapping }) = disks.iter().find(|disk| disk.mapping.device_name == name)
        else {
            let message = format!("{id} has no disk {name}, and can gain one only from a Volume");
            return Err(Failure::new(FailureClass::Rejected, message));
        };
        if let Some(delete) =
            wanted.delete_on_termination.filter(|&it| Some(it) != mapping.ebs.delete_on_termination)
        {
            let ebs = sdk::EbsInstanceBlockDeviceSpecification::builder().delete_on_termination(delete);
            let device =
                sdk::InstanceBlockDeviceMappingSpecification::builder().device_name(name).ebs(ebs.build());
            let call =
                aws.ec2.modify_instance_attribute().instance_id(id).block_device_mappings(device.build());
            aws.write("ec2:ModifyInstanceAttribute", call.send()).await?;
        }
        volume::modify(aws, volume_id, &mapping.ebs, wanted).await?;
    }
    Ok(())
}

async fn attached(aws: &Aws, id: &str) -> Result<Vec<Disk>, Failure> {
    let call = aws.ec2.describe_instances().filters(Filter::builder().name("instance-id").values(id).build());
    let answer = aws.read("ec2:DescribeInstances", call.send()).await?;
    let instances = answer.reservations().iter().flat_map(sdk::Reservation::instances);
    let devices: Vec<_> = instances
        .flat_map(sdk::Instance::block_device_mappings)
        .filter_map(|device| Some((device.device_name()?, device.ebs()?.volume_id()?, device.ebs()?)))
        .collect();
    let ids: Vec<String> = devices.iter().map(|&(_, volume_id, _)| volume_id.to_owned()).collect();
    let not_shown = || Failure::new(FailureClass::Busy, format!("AWS does not show the disks of {id} yet"));
    if answer.reservations().is_empty() {
        return Err(not_shown());
    }
    let volumes = if ids.is_empty() { Vec::new() } else { volume::describe(aws, Query::Ids(&ids)).await? };
    let disks = devices.into_iter().map(|(name, volume_id, device)| {
        let volume = volumes.iter().find(|it| it.volume_id() == Some(volume_id)).ok_or_else(not_shown)?;
        let ebs = Ebs { delete_on_termination: device.delete_on_termination, ..Ebs::of(volume) };
        Ok(Disk {
            volume_id: volume_id.to_owned(),
            mapping: BlockDeviceMapping { device_name: name.to_owned(), ebs },
        })
    });
    disks.collect()
}
