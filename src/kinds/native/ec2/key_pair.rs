//! A public key for logging in to instances.

use aws_sdk_ec2::{
    primitives::Blob,
    types::{KeyPairInfo, ResourceType},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common;
use crate::{
    aws::Aws,
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Emit, Kind, KindInfo, Query, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, FailureClass, Fields},
};

pub struct KeyPair;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyPairSpec {
    /// The name in AWS, unique within the region, which is also its ID. Default: the object's name and a short hash. Fixed.
    #[schemars(length(min = 1, max = 255), pattern(r"^[!-~]([ -~]*[!-~])?$"))]
    name: Option<String>,
    /// An RSA or Ed25519 public key in OpenSSH format, as in id_ed25519.pub. Its comment is ignored. Fixed.
    #[schemars(length(max = 4096), pattern(r"^ssh-(rsa|ed25519) [A-Za-z0-9+/]+=*( .*)?\s*$"))]
    public_key_material: String,
}

impl KeyPairSpec {
    /// AWS replaces the comment with the key's name.
    fn key_without_comment(&self) -> String {
        self.public_key_material.split_whitespace().take(2).collect::<Vec<_>>().join(" ")
    }
}

impl Kind for KeyPair {
    type Spec = KeyPairSpec;

    const INFO: KindInfo = KindInfo {
        name: "KeyPair",
        plural: "keypairs",
        description: "A public key for logging in to instances. Stayput never sees the private key.",
        // Instances and templates know a key by its name alone.
    };

    const CAPABILITIES: Capabilities = Capabilities { listed_whole: true, ..Capabilities::NAME_AS_ID };

    const OUTPUTS: &'static [(&'static str, &'static str)] = &[
        ("keyPairId", "The ID that AWS gives it beside its name."),
        ("keyFingerprint", "The fingerprint of the public key."),
    ];

    const EVENTS: Events = Events::of("ec2", &["*KeyPair"], &["keyName", "keyPairId"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeKeyPairs"],
        write: &["ec2:ImportKeyPair", "ec2:DeleteKeyPair", "ec2:CreateTags", "ec2:DeleteTags"],
    };

    fn fields(spec: &KeyPairSpec, fields: &mut Fields) {
        fields.set("name", &spec.name).fixed();
        fields.set("publicKeyMaterial", spec.key_without_comment()).fixed();
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, KeyPairSpec>) -> Result<(), Failure> {
        describe(aws, query).await?.iter().try_for_each(|key| emit(resource(aws, key)?))
    }

    async fn create(aws: &Aws, create: Create<'_, KeyPairSpec>) -> Result<String, Failure> {
        let call = aws
            .ec2
            .import_key_pair()
            .key_name(create.name)
            .public_key_material(Blob::new(create.spec.key_without_comment()))
            .tag_specifications(common::tag_specification(ResourceType::KeyPair, create.tags));
        aws.write("ec2:ImportKeyPair", call.send()).await?;
        Ok(create.name.to_owned())
    }

    async fn update(_: &Aws, _: Update<'_, KeyPairSpec>) -> Result<(), Failure> {
        Err(Failure::new(FailureClass::Rejected, "only the tags of a key pair can change"))
    }

    async fn tag(aws: &Aws, name: &str, edit: &TagEdit) -> Result<(), Failure> {
        let keys = describe(aws, Query::Ids(&[name.to_owned()])).await?;
        let id = keys.iter().find(|key| key.key_name() == Some(name)).and_then(KeyPairInfo::key_pair_id);
        let missing = || Failure::new(FailureClass::NotFound, format!("AWS shows no key pair {name}"));
        common::tag(aws, id.ok_or_else(missing)?, edit).await
    }

    async fn delete(aws: &Aws, name: &str, _: Option<&KeyPairSpec>) -> Result<(), Failure> {
        aws.write("ec2:DeleteKeyPair", aws.ec2.delete_key_pair().key_name(name).send()).await.map(drop)
    }
}

async fn describe(aws: &Aws, query: Query<'_>) -> Result<Vec<KeyPairInfo>, Failure> {
    let call =
        aws.ec2.describe_key_pairs().include_public_key(true).set_filters(common::filters(query, "key-name"));
    Ok(aws.read("ec2:DescribeKeyPairs", call.send()).await?.key_pairs.unwrap_or_default())
}

fn resource(aws: &Aws, key: &KeyPairInfo) -> Result<Resource<KeyPairSpec>, Failure> {
    let mut found = common::found(aws, &ResourceType::KeyPair, key.key_name(), key.tags())?;
    found.name = key.key_name.clone();
    found.fingerprint = key.key_pair_id.clone();
    found.output("keyPairId", key.key_pair_id());
    found.output("keyFingerprint", key.key_fingerprint());
    let public_key_material = key.public_key().unwrap_or_default().trim().to_owned();
    Ok(Resource::new(found, KeyPairSpec { name: key.key_name.clone(), public_key_material }))
}
