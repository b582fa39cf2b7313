//! A virtual server.

use aws_sdk_ec2::types::{
    self as sdk, AttributeValue, HttpTokensState, InstanceMetadataOptionsRequest, InstanceStateName,
    ResourceType,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    common,
    image::{self, Image},
};
use crate::{
    api::{IfMissing, Ref},
    aws::{Aws, required},
    kinds::{Create, Kind, Link, Permissions, Query, Resource, TagEdit, Update},
    plan::{Failure, FailureClass, Fields, Found, Identity, KindInfo, Life},
};

const STATE: &str = "state";
const IMAGE_ID: &str = "imageId";

pub struct Instance;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceSpec {
    /// The image to launch, by ID or by a search that any matching image satisfies. Fixed.
    image: Image,
    /// The type, such as t3.micro. It can change only while the instance is stopped.
    #[schemars(length(min = 1, max = 64))]
    instance_type: String,
    /// The subnet to launch in. Fixed.
    subnet: Ref,
    /// The security groups, of which AWS wants at least one. Left out, a new instance gets the VPC's default group.
    #[schemars(length(min = 1, max = 16))]
    security_groups: Option<Vec<Ref>>,
}

impl Kind for Instance {
    type Spec = InstanceSpec;

    const INFO: KindInfo = KindInfo {
        name: "Instance",
        plural: "instances",
        description: "A virtual server. New instances require IMDSv2.",
        identity: Identity::Id,
        global: false,
        takes_token: true,
        holds_data: false,
        if_missing: IfMissing::Recreate,
    };

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeInstances", "ec2:DescribeImages"],
        write: &[
            "ec2:RunInstances",
            "ec2:ModifyInstanceAttribute",
            "ec2:TerminateInstances",
            "ec2:CreateTags",
            "ec2:DeleteTags",
        ],
    };

    fn fields(spec: &InstanceSpec, fields: &mut Fields) {
        fields.set(image::PATH, &spec.image).fixed();
        fields.set("instanceType", &spec.instance_type);
        fields.reference("subnet", &spec.subnet).fixed();
        fields.references("securityGroups", spec.security_groups.as_deref());
    }

    fn links(spec: &mut InstanceSpec) -> Vec<Link<'_>> {
        let subnet = Link::at_create("Subnet", &mut spec.subnet);
        std::iter::once(subnet).chain(common::group_links(&mut spec.security_groups)).collect()
    }

    async fn list(aws: &Aws, query: Query<'_>) -> Result<Vec<Resource<InstanceSpec>>, Failure> {
        let call = aws.ec2.describe_instances().set_filters(common::filters(query, "instance-id"));
        let page = |token| call.clone().max_results(common::PAGE_SIZE).set_next_token(token).send();
        let reservations = aws
            .read_pages("ec2:DescribeInstances", page, |page| (page.reservations, page.next_token))
            .await?;
        reservations
            .iter()
            .flat_map(sdk::Reservation::instances)
            .map(|instance| resource(aws, instance))
            .collect()
    }

    async fn inspect(
        aws: &Aws,
        instance: &mut Resource<InstanceSpec>,
        wanted: Option<&InstanceSpec>,
    ) -> Result<(), Failure> {
        if !instance.found.is_alive() {
            instance.unverifiable.extend([image::PATH, "subnet", "securityGroups"]);
        } else if let Some(id) = instance.found.outputs.get(IMAGE_ID) {
            let wanted = wanted.map(|wanted| &wanted.image);
            instance.spec.image = Image::describe(aws, id, wanted, &mut instance.unverifiable).await?;
        }
        Ok(())
    }

    async fn prepare(aws: &Aws, spec: InstanceSpec) -> Result<InstanceSpec, Failure> {
        Ok(InstanceSpec { image: Image::with_id(spec.image.resolve(aws).await?), ..spec })
    }

    async fn create(aws: &Aws, create: Create<'_, InstanceSpec>) -> Result<String, Failure> {
        let Create { spec, token, tags, .. } = create;
        let imds_v2 = InstanceMetadataOptionsRequest::builder().http_tokens(HttpTokensState::Required);
        let call = aws
            .ec2
            .run_instances()
            .client_token(token)
            .min_count(1)
            .max_count(1)
            .image_id(spec.image.resolve(aws).await?)
            .instance_type(spec.instance_type.as_str().into())
            .subnet_id(spec.subnet.as_str())
            .set_security_group_ids(spec.security_groups.as_deref().map(common::ids))
            .metadata_options(imds_v2.build())
            .tag_specifications(common::tag_specification(ResourceType::Instance, tags));
        let created = aws.write("ec2:RunInstances", call.send()).await?;
        required(
            created.instances().first().and_then(|instance| instance.instance_id.clone()),
            "the instance's ID",
        )
    }

    async fn update(aws: &Aws, update: Update<'_, InstanceSpec>) -> Result<(), Failure> {
        // A batch is one top-level field, which suits AWS's one attribute per call.
        let call = aws.ec2.modify_instance_attribute().instance_id(update.id());
        let call = if update.touches("instanceType") {
            require_stopped(&update.present.found)?;
            call.instance_type(AttributeValue::builder().value(&update.wanted.instance_type).build())
        } else {
            call.set_groups(update.wanted.security_groups.as_deref().map(common::ids))
        };
        aws.write("ec2:ModifyInstanceAttribute", call.send()).await.map(drop)
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&InstanceSpec>) -> Result<(), Failure> {
        let call = aws.ec2.terminate_instances().instance_ids(id);
        aws.write("ec2:TerminateInstances", call.send()).await.map(drop)
    }
}

fn require_stopped(instance: &Found) -> Result<(), Failure> {
    let id = &instance.id;
    match instance.outputs.get(STATE).map(String::as_str) {
        Some("stopped") => Ok(()),
        Some("stopping") => {
            Err(Failure::new(FailureClass::Busy, format!("instanceType will change once {id} has stopped")))
        }
        _ => {
            let message = format!(
                "instanceType can change only while the instance is stopped, and Stayput does not stop \
                 instances: stop it with `aws ec2 stop-instances --instance-ids {id}`"
            );
            Err(Failure::new(FailureClass::Rejected, message))
        }
    }
}

fn resource(aws: &Aws, instance: &sdk::Instance) -> Result<Resource<InstanceSpec>, Failure> {
    let mut found = common::found(aws, &ResourceType::Instance, instance.instance_id(), instance.tags())?;
    let state = instance.state().and_then(sdk::InstanceState::name);
    found.life = match state {
        Some(InstanceStateName::Pending) => Life::Starting,
        Some(InstanceStateName::ShuttingDown) => Life::Ending,
        Some(InstanceStateName::Terminated) => Life::Ended,
        _ => Life::Live,
    };
    found.output(STATE, state);
    found.output("privateIpAddress", instance.private_ip_address());
    found.output("publicIpAddress", instance.public_ip_address());
    found.output("availabilityZone", instance.placement().and_then(sdk::Placement::availability_zone));
    found.output(IMAGE_ID, instance.image_id());
    let groups = instance.security_groups().iter().filter_map(sdk::GroupIdentifier::group_id);
    let spec = InstanceSpec {
        image: Image::with_id(instance.image_id().unwrap_or_default()),
        instance_type: instance.instance_type().map_or("", sdk::InstanceType::as_str).to_owned(),
        // A terminated instance has none.
        subnet: Ref::to_id(instance.subnet_id().unwrap_or_default()),
        security_groups: Some(groups.map(Ref::to_id).collect()),
    };
    Ok(Resource::new(found, spec))
}
