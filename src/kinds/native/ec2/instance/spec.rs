//! An instance as users write it.

use std::net::Ipv4Addr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    api::Ref,
    kinds::native::ec2::{image::Image, launch::Launch},
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceSpec {
    /// The image to launch, by ID or by a search that any matching image satisfies. Fixed.
    pub image: Image,
    /// The type, such as t3.micro. The instance has to stop for a change.
    #[schemars(length(min = 1, max = 64))]
    pub instance_type: String,
    /// The subnet to launch in. Fixed.
    pub subnet: Ref,
    /// The primary private address, within the subnet. Default: AWS chooses. Fixed.
    #[schemars(length(max = 15))]
    pub private_ip_address: Option<Ipv4Addr>,
    /// Whether traffic that is neither from nor for the instance is dropped. A router needs false.
    pub source_dest_check: Option<bool>,
    /// Whether the instance runs. Left out, a new one runs, and others may stop and start it.
    pub state: Option<State>,
    /// Whether a running instance may be stopped and started again for a change that needs it. Otherwise the change stalls with RestartRequired. A stop loses instance storage, and a public address that is not an ElasticIp.
    pub allow_restart: Option<bool>,
    /// The unique ID of the InstanceProfile object's profile, which the engine fills in.
    #[schemars(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile_id: Option<String>,
    #[serde(flatten)]
    pub launch: Launch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum State {
    Running,
    Stopped,
}

impl InstanceSpec {
    pub fn allows_restart(&self) -> bool {
        self.allow_restart == Some(true)
    }
}
