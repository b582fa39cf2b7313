//! What a version holds, as far as a spec can speak of it.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::{
    self as sdk, LaunchTemplateBlockDeviceMappingRequest, LaunchTemplateEbsBlockDeviceRequest,
    RequestLaunchTemplateData, ResponseLaunchTemplateData,
};
use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde::{Deserialize, Serialize};

use super::spec::{BlockDeviceMapping, DEVICES, Ebs, LaunchTemplateSpec};
use crate::{
    api::Ref,
    kinds::ec2::{common, image::Image},
    plan::fields::entry_path,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub image_id: Option<String>,
    instance_type: Option<String>,
    security_group_ids: Vec<String>,
    devices: BTreeMap<String, Ebs>,
    /// In base64, as AWS has it: user data that is not managed need not be text.
    user_data: Option<String>,
}

impl Content {
    pub fn of(data: &ResponseLaunchTemplateData) -> Self {
        let devices = data.block_device_mappings().iter().filter_map(|device| {
            Some((device.device_name.clone()?, device.ebs().map(ebs_of).unwrap_or_default()))
        });
        let mut security_group_ids = data.security_group_ids().to_vec();
        security_group_ids.sort();
        Self {
            image_id: data.image_id.clone(),
            instance_type: data.instance_type().map(|name| name.as_str().to_owned()),
            security_group_ids,
            devices: devices.collect(),
            user_data: data.user_data.clone().filter(|data| !data.is_empty()),
        }
    }

    /// As a spec without a name. Of each disk it has the settings that `wanted` manages.
    pub fn to_spec(&self, wanted: Option<&LaunchTemplateSpec>) -> LaunchTemplateSpec {
        let devices = self.devices.iter().map(|(name, ebs)| {
            let wanted = wanted.and_then(|wanted| wanted.device(name));
            let ebs = wanted.map_or_else(|| ebs.clone(), |wanted| ebs.managed_by(&wanted.ebs));
            BlockDeviceMapping { device_name: name.clone(), ebs }
        });
        let encoded = self.user_data.as_deref().unwrap_or_default();
        let user_data = BASE64.decode(encoded).unwrap_or_else(|_| encoded.into());
        LaunchTemplateSpec {
            name: None,
            image: self.image_id.as_deref().map(Image::with_id),
            instance_type: self.instance_type.clone(),
            security_groups: Some(self.security_group_ids.iter().map(Ref::to_id).collect()),
            block_device_mappings: Some(devices.collect()),
            user_data: Some(String::from_utf8_lossy(&user_data).into_owned()),
        }
    }

    /// Takes from `wanted` each path that is `due`, apart from the image, which needs AWS.
    pub fn overlay(&mut self, wanted: &LaunchTemplateSpec, due: impl Fn(&str) -> bool) {
        if let Some(name) = wanted.instance_type.as_ref().filter(|_| due("instanceType")) {
            self.instance_type = Some(name.clone());
        }
        if let Some(groups) = wanted.security_groups.as_ref().filter(|_| due("securityGroups")) {
            self.security_group_ids = common::ids(groups);
        }
        if let Some(text) = wanted.user_data.as_ref().filter(|_| due("userData")) {
            self.user_data = (!text.is_empty()).then(|| BASE64.encode(text));
        }
        let is_due = |name: &str| due(&entry_path(DEVICES, name));
        self.devices.retain(|name, _| wanted.device(name).is_some() || !is_due(name));
        for device in
            wanted.block_device_mappings.iter().flatten().filter(|device| is_due(&device.device_name))
        {
            let present = self.devices.entry(device.device_name.clone()).or_default();
            *present = device.ebs.over(present);
        }
    }

    /// Whether it lacks something that `earlier` has, which a merge with that would bring back.
    pub fn drops_part_of(&self, earlier: &Self) -> bool {
        let drops_device = |(name, ebs): (&String, &Ebs)| {
            self.devices.get(name).is_none_or(|now| {
                (ebs.iops.is_some() && now.iops.is_none())
                    || (ebs.throughput.is_some() && now.throughput.is_none())
            })
        };
        earlier.devices.iter().any(drops_device)
            || earlier.security_group_ids.iter().any(|id| !self.security_group_ids.contains(id))
            || (earlier.user_data.is_some() && self.user_data.is_none())
    }

    /// As a request, with the settings of `base` that a spec has no words for and that matter most.
    pub fn request(&self, base: &ResponseLaunchTemplateData) -> RequestLaunchTemplateData {
        let devices: Vec<_> =
            self.devices.iter().map(|(name, ebs)| device_request(name, ebs, base)).collect();
        let profile = base.iam_instance_profile().map(|profile| {
            sdk::LaunchTemplateIamInstanceProfileSpecificationRequest::builder()
                .set_arn(profile.arn.clone())
                .set_name(profile.name.clone())
                .build()
        });
        let metadata = base.metadata_options().map(|options| {
            sdk::LaunchTemplateInstanceMetadataOptionsRequest::builder()
                .set_http_tokens(options.http_tokens.clone())
                .set_http_endpoint(options.http_endpoint.clone())
                .set_http_put_response_hop_limit(options.http_put_response_hop_limit)
                .set_http_protocol_ipv6(options.http_protocol_ipv6.clone())
                .set_instance_metadata_tags(options.instance_metadata_tags.clone())
                .build()
        });
        RequestLaunchTemplateData::builder()
            .set_image_id(self.image_id.clone())
            .set_instance_type(self.instance_type.as_deref().map(Into::into))
            .set_security_group_ids(Some(self.security_group_ids.clone()).filter(|ids| !ids.is_empty()))
            .set_block_device_mappings(Some(devices).filter(|devices| !devices.is_empty()))
            .set_user_data(self.user_data.clone())
            .set_key_name(base.key_name.clone())
            .set_ebs_optimized(base.ebs_optimized)
            .set_iam_instance_profile(profile)
            .set_metadata_options(metadata)
            .build()
    }
}

/// The part of a version that `Content` does not hold.
pub fn remainder(data: &ResponseLaunchTemplateData) -> ResponseLaunchTemplateData {
    let mut rest = data.clone();
    rest.image_id = None;
    rest.instance_type = None;
    rest.security_group_ids = None;
    rest.block_device_mappings = None;
    rest.user_data = None;
    rest
}

fn ebs_of(ebs: &sdk::LaunchTemplateEbsBlockDevice) -> Ebs {
    Ebs {
        volume_size: ebs.volume_size,
        volume_type: ebs.volume_type().map(|name| name.as_str().to_owned()),
        iops: ebs.iops,
        throughput: ebs.throughput,
        encrypted: ebs.encrypted,
        delete_on_termination: ebs.delete_on_termination,
    }
}

fn device_request(
    name: &str,
    ebs: &Ebs,
    base: &ResponseLaunchTemplateData,
) -> LaunchTemplateBlockDeviceMappingRequest {
    let request = LaunchTemplateBlockDeviceMappingRequest::builder().device_name(name);
    let earlier = base.block_device_mappings().iter().find(|device| device.device_name() == Some(name));
    if let Some(other) = earlier.filter(|device| device.ebs.is_none() && *ebs == Ebs::default()) {
        return request
            .set_virtual_name(other.virtual_name.clone())
            .set_no_device(other.no_device.clone())
            .build();
    }
    let earlier = earlier.and_then(|device| device.ebs());
    let volume = LaunchTemplateEbsBlockDeviceRequest::builder()
        .set_volume_size(ebs.volume_size)
        .set_volume_type(ebs.volume_type.as_deref().map(Into::into))
        .set_iops(ebs.iops)
        .set_throughput(ebs.throughput)
        .set_encrypted(ebs.encrypted)
        .set_delete_on_termination(ebs.delete_on_termination)
        .set_kms_key_id(
            earlier.and_then(|ebs| ebs.kms_key_id.clone()).filter(|_| ebs.encrypted != Some(false)),
        )
        .set_snapshot_id(earlier.and_then(|ebs| ebs.snapshot_id.clone()));
    request.ebs(volume.build()).build()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn overlaid(base: &Content, spec: Value, due: impl Fn(&str) -> bool) -> Content {
        let mut content = base.clone();
        content.overlay(&serde_json::from_value(spec).unwrap(), due);
        content
    }

    fn disk(ebs: Value) -> Value {
        json!({"blockDeviceMappings": [{"deviceName": "a", "ebs": ebs}]})
    }

    fn present() -> Content {
        let mut spec = disk(json!({"volumeSize": 8, "volumeType": "gp3", "throughput": 200}));
        spec["userData"] = json!("hello");
        overlaid(&Content::default(), spec, |_| true)
    }

    #[test]
    fn what_is_not_managed_or_not_due_is_kept() {
        let mut spec = disk(json!({"volumeSize": 30}));
        spec["userData"] = json!("not due");
        let next = overlaid(&present(), spec.clone(), |path| path == "blockDeviceMappings[a]");
        assert_eq!((next.devices["a"].volume_size, next.devices["a"].throughput), (Some(30), Some(200)));
        assert!(!next.drops_part_of(&present()));

        let wanted: LaunchTemplateSpec = serde_json::from_value(spec).unwrap();
        let read = next.to_spec(Some(&wanted));
        assert_eq!(read.device("a").unwrap().ebs, wanted.device("a").unwrap().ebs);
        assert_eq!(read.user_data.as_deref(), Some("hello"));
    }

    #[test]
    fn a_removal_rules_out_a_merge() {
        for (spec, path) in [
            (json!({"userData": ""}), "userData"),
            (json!({"blockDeviceMappings": []}), "blockDeviceMappings[a]"),
            (disk(json!({"volumeType": "gp2"})), "blockDeviceMappings[a]"),
        ] {
            assert!(overlaid(&present(), spec, |due| due == path).drops_part_of(&present()), "{path}");
        }
    }
}
