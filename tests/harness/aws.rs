//! AWS as a test sees it: the inventory, and clients with the `hand` label.

use std::{collections::BTreeMap, sync::LazyLock};

use aws_config::{SdkConfig, retry::RetryConfig, timeout::TimeoutConfig};
use aws_credential_types::{Credentials, provider::SharedCredentialsProvider};
use serde::Deserialize;
use serde_json::Value;
use stayput::api::ownership;

use super::{World, block_on, objects::split};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Resource {
    pub kind: String,
    pub id: String,
    pub name: Option<String>,
    pub region: Option<String>,
    pub tags: BTreeMap<String, String>,
}

impl Resource {
    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }
}

impl World {
    pub fn inventory(&self) -> Vec<Resource> {
        self.control("GET", "inventory", Value::Null)
    }

    /// The live resources that carry this object's owner tag.
    pub fn resources_of(&self, object: &str) -> Vec<Resource> {
        let (kind, name) = split(object);
        let owner = format!("{kind}/{}/{name}", self.namespace);
        self.inventory().into_iter().filter(|found| found.tag(ownership::OWNER) == Some(&owner)).collect()
    }

    /// Asserts that there is exactly one.
    #[track_caller]
    pub fn resource_of(&self, object: &str) -> Resource {
        let mut found = self.resources_of(object);
        assert_eq!(found.len(), 1, "{object} should have one resource: {found:#?}");
        found.remove(0)
    }

    /// For a client of any service. Send its calls with [`block_on`].
    pub fn aws_config(&self) -> SdkConfig {
        static SHARED: LazyLock<SdkConfig> = LazyLock::new(|| block_on(aws_config::load_from_env()));
        let keys = Credentials::new(format!("hand-{}", self.account), "dummy", None, None, "tests");
        let config = SHARED.to_builder().credentials_provider(SharedCredentialsProvider::new(keys));
        config.retry_config(RetryConfig::standard()).timeout_config(TimeoutConfig::disabled()).build()
    }

    pub fn ec2(&self) -> &aws_sdk_ec2::Client {
        self.ec2.get_or_init(|| aws_sdk_ec2::Client::new(&self.aws_config()))
    }

    pub fn s3(&self) -> &aws_sdk_s3::Client {
        self.s3.get_or_init(|| {
            let config = aws_sdk_s3::config::Builder::from(&self.aws_config()).force_path_style(true);
            aws_sdk_s3::Client::from_conf(config.build())
        })
    }
}
