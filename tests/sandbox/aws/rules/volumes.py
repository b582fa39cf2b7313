"""Volumes: what an attach and a modification need, and the disks of a launch."""

import re
from typing import Any
from xml.etree.ElementTree import SubElement

from sandbox.aws import backends
from sandbox.aws.documents import editing
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

DEVICE_NAME = re.compile(r"(BlockDeviceMapping\.\d+)\.DeviceName")


def volumes(request: AwsRequest, forward: Forward) -> Reply:
    if request.action == "RunInstances":
        return _launch(request, forward)
    if request.service != "ec2" or "Volume" not in request.action:
        return forward(request)
    volume = request.ec2.volumes.get(request.params.get("VolumeId"))
    if volume and request.action == "AttachVolume":
        return _refusal_to_attach(request, volume) or forward(request)
    if volume and request.action == "ModifyVolume":
        return _modify(request, forward, volume)
    reply = forward(request)
    for volume_id in reply.created:
        _fill_in_speeds(request.ec2.volumes[volume_id])
    if request.action == "DescribeVolumes" and reply.status == 200:
        _show_what_goes_with_its_instance(request, reply)
    if request.action == "DescribeVolumesModifications" and request.settings.volumes_optimizing:
        with editing(reply) as root:
            for state in root.iter("modificationState"):
                state.text = "optimizing"
    return reply


def _show_what_goes_with_its_instance(request: AwsRequest, reply: Reply) -> None:
    instances = backends.instances(request.ec2)
    with editing(reply) as root:
        for attachment in root.iterfind(".//attachmentSet/item"):
            instance = instances.get(attachment.findtext("instanceId", ""))
            disk = instance and instance.block_device_mapping.get(attachment.findtext("device"))
            flag = attachment.find("deleteOnTermination")
            if flag is None:
                flag = SubElement(attachment, "deleteOnTermination")
            flag.text = str(bool(disk and disk.delete_on_termination)).lower()


def _refusal_to_attach(request: AwsRequest, volume: Any) -> Reply | None:
    instance = backends.instances(request.ec2).get(request.params.get("InstanceId", ""))
    if instance is None:
        return None
    if volume.attachment:
        return failure(request, "VolumeInUse", f"{volume.id} is already attached to an instance.")
    if instance.state not in ("running", "stopped"):
        return failure(request, "IncorrectState", f"Instance '{instance.id}' is not 'running'.")
    if instance.availability_zone != volume.availability_zone:
        message = f"{volume.id} is not in the same availability zone as {instance.id}."
        return failure(request, "InvalidVolume.ZoneMismatch", message)
    if request.params.get("Device") in instance.block_device_mapping:
        return failure(request, "InvalidParameterValue", "The attachment point is already in use.")
    return None


def _modify(request: AwsRequest, forward: Forward, volume: Any) -> Reply:
    if int(request.params.get("Size", volume.size)) < volume.size:
        return failure(request, "InvalidParameterValue", "A volume cannot be made smaller.")
    if volume.modifications and request.settings.volumes_optimizing:
        message = f"{volume.id} cannot be modified in modification state OPTIMIZING."
        return failure(request, "IncorrectModificationState", message)
    if request.params.get("VolumeType", volume.volume_type) != volume.volume_type:
        volume.iops = volume.throughput = None
    reply = forward(request)
    _fill_in_speeds(volume)
    return reply


def _launch(request: AwsRequest, forward: Forward) -> Reply:
    """moto drops a disk's speeds, and so would refuse the types that need them."""
    params, disks = request.params, {}
    for key, device in list(params.items()):
        if (match := DEVICE_NAME.fullmatch(key)) and f"{match[1]}.NoDevice" not in params:
            ebs = f"{match[1]}.Ebs"
            params.setdefault(f"{ebs}.DeleteOnTermination", "true")
            names = ("VolumeType", "Iops", "Throughput")
            disks[device] = [params.pop(f"{ebs}.{name}", None) for name in names]
    reply = forward(request)
    for instance_id in reply.created:
        mapping = request.ec2.get_instance(instance_id).block_device_mapping
        for device, (volume_type, iops, throughput) in disks.items():
            volume = request.ec2.volumes[mapping[device].volume_id]
            volume.volume_type = volume_type or volume.volume_type
            volume.iops, volume.throughput = iops and int(iops), throughput and int(throughput)
            _fill_in_speeds(volume)
    return reply


def _fill_in_speeds(volume: Any) -> None:
    if volume.volume_type == "gp3":
        volume.iops, volume.throughput = volume.iops or 3000, volume.throughput or 125
