//! A launch template as users write it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{api::Ref, kinds::ec2::image::Image};

pub const DEVICES: &str = "blockDeviceMappings";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LaunchTemplateSpec {
    /// The name in AWS, unique within the region. Default: the object's name and a short hash. Fixed.
    #[schemars(length(min = 3, max = 128), pattern(r"^[a-zA-Z0-9().\-/_]+$"))]
    pub name: Option<String>,
    /// The image to launch, by ID or by a search that any matching image satisfies.
    pub image: Option<Image>,
    /// The type of instance, such as t3.micro.
    #[schemars(length(min = 1, max = 64))]
    pub instance_type: Option<String>,
    /// The security groups of the instances.
    #[schemars(length(max = 16))]
    pub security_groups: Option<Vec<Ref>>,
    /// The disks, beyond or in place of the image's own. Any other mapping is removed.
    #[schemars(length(max = 128), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["deviceName"]))]
    pub block_device_mappings: Option<Vec<BlockDeviceMapping>>,
    /// What an instance is given at launch, as plain text (not base64) of at most 16 KB. Status and Events show only its hash.
    #[schemars(length(max = 16384), extend("x-kubernetes-validations" = [{
        "rule": "size(bytes(self)) <= 16384",
        "message": "must be at most 16384 bytes",
    }]))]
    pub user_data: Option<String>,
}

/// One disk.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BlockDeviceMapping {
    /// The device, such as /dev/xvda.
    #[schemars(length(min = 1, max = 64))]
    pub device_name: String,
    /// The EBS volume to make at launch.
    pub ebs: Ebs,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ebs {
    /// The size in GiB.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub volume_size: Option<i32>,
    /// The type of volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("enum" = ["gp2", "gp3", "io1", "io2", "sc1", "st1", "standard"]))]
    pub volume_type: Option<String>,
    /// Operations a second, for gp3, io1 and io2.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub iops: Option<i32>,
    /// MiB a second, for gp3.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub throughput: Option<i32>,
    /// Whether the volume is encrypted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encrypted: Option<bool>,
    /// Whether the volume is deleted with its instance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete_on_termination: Option<bool>,
}

impl LaunchTemplateSpec {
    pub fn device(&self, name: &str) -> Option<&BlockDeviceMapping> {
        self.block_device_mappings.iter().flatten().find(|device| device.device_name == name)
    }
}

impl Ebs {
    /// Only the settings that `wanted` manages.
    pub fn managed_by(&self, wanted: &Self) -> Self {
        Self {
            volume_size: wanted.volume_size.and(self.volume_size),
            volume_type: wanted.volume_type.as_ref().and(self.volume_type.clone()),
            iops: wanted.iops.and(self.iops),
            throughput: wanted.throughput.and(self.throughput),
            encrypted: wanted.encrypted.and(self.encrypted),
            delete_on_termination: wanted.delete_on_termination.and(self.delete_on_termination),
        }
    }

    /// These settings, and for the rest those of `present` that suit the type of volume.
    pub fn over(&self, present: &Self) -> Self {
        let suits = |types: &[&str]| self.volume_type.as_deref().is_none_or(|name| types.contains(&name));
        Self {
            volume_size: self.volume_size.or(present.volume_size),
            volume_type: self.volume_type.clone().or_else(|| present.volume_type.clone()),
            iops: self.iops.or(present.iops.filter(|_| suits(&["gp3", "io1", "io2"]))),
            throughput: self.throughput.or(present.throughput.filter(|_| suits(&["gp3"]))),
            encrypted: self.encrypted.or(present.encrypted),
            delete_on_termination: self.delete_on_termination.or(present.delete_on_termination),
        }
    }
}
