//! A VPC's way to the internet.

use aws_sdk_ec2::types::{self as sdk, AttachmentStatus, ResourceType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    blockers, common,
    describe::{self, with},
};
use crate::{
    api::Ref,
    aws::{Aws, OrMissing, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Emit, Kind, KindInfo, Query, RefSlot, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Change, Failure, FailureClass, Fields},
};

const VPC: &str = "vpc";

pub struct InternetGateway;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InternetGatewaySpec {
    /// The VPC to attach the gateway to. Left out, the gateway is never detached, not even to be deleted.
    vpc: Option<Ref>,
}

impl Kind for InternetGateway {
    type Spec = InternetGatewaySpec;

    const INFO: KindInfo = KindInfo {
        name: "InternetGateway",
        plural: "internetgateways",
        description: "A VPC's way to the internet.",
    };

    const CAPABILITIES: Capabilities = Capabilities { dismantles: &[VPC], ..Capabilities::LISTED_WHOLE };

    const EVENTS: Events = Events::of("ec2", &["*InternetGateway"], &["internetGatewayId"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeInternetGateways", "ec2:DescribeNetworkInterfaces"],
        write: &[
            "ec2:CreateInternetGateway",
            "ec2:AttachInternetGateway",
            "ec2:DetachInternetGateway",
            "ec2:DeleteInternetGateway",
            "ec2:CreateTags",
            "ec2:DeleteTags",
        ],
    };

    fn fields(spec: &InternetGatewaySpec, fields: &mut Fields) {
        if let Some(vpc) = &spec.vpc {
            fields.reference(VPC, vpc).rolled_back_with(VPC);
        }
    }

    /// The create call does without the VPC, but the VPC cannot be deleted before its gateway.
    fn ref_slots(spec: &mut InternetGatewaySpec) -> Vec<RefSlot<'_>> {
        spec.vpc.iter_mut().map(|vpc| RefSlot::at_create("Vpc", vpc)).collect()
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, InternetGatewaySpec>) -> Result<(), Failure> {
        let filters = common::filters(query, "internet-gateway-id");
        describe::each::internet_gateways(aws, filters, |gateway| emit(resource(aws, &gateway)?)).await
    }

    async fn create(aws: &Aws, create: Create<'_, InternetGatewaySpec>) -> Result<String, Failure> {
        let tags = common::tag_specification(ResourceType::InternetGateway, create.tags);
        let call = aws.ec2.create_internet_gateway().tag_specifications(tags);
        let created = aws.write("ec2:CreateInternetGateway", call.send()).await?;
        required(created.internet_gateway.and_then(|gateway| gateway.internet_gateway_id), "the gateway's ID")
    }

    async fn update(aws: &Aws, update: Update<'_, InternetGatewaySpec>) -> Result<(), Failure> {
        let (id, Some(vpc)) = (update.id(), update.change(VPC).and_then(Change::text)) else {
            return Ok(());
        };
        // Asked first, so that the gateway does not leave one VPC for another that has no room.
        let attached = describe::internet_gateways(aws, with("attachment.vpc-id", vpc)).await?;
        let holder = attached.iter().find(|gateway| attached_vpc(gateway) == Some(vpc));
        match holder.and_then(|gateway| gateway.internet_gateway_id()) {
            Some(holder) if holder == id => return Ok(()),
            Some(holder) => {
                let message = format!("{vpc} already has the internet gateway {holder}");
                return Err(Failure::new(FailureClass::Rejected, message));
            }
            None => {}
        }
        let attach = || {
            let call = aws.ec2.attach_internet_gateway().internet_gateway_id(id).vpc_id(vpc);
            aws.write("ec2:AttachInternetGateway", call.send())
        };
        // Tried first too: AWS says so if it would refuse the attach for another reason.
        match (attach().await, &update.present.spec.vpc) {
            (Err(failure), Some(old)) if failure.has_code("Resource.AlreadyAssociated") => {
                detach(aws, id, old.as_str()).await?;
                attach().await.map(drop).map_err(|failure| failure.after_disruption(true))
            }
            (outcome, _) => outcome.map(drop),
        }
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, spec: Option<&InternetGatewaySpec>) -> Result<(), Failure> {
        let gateways = describe::internet_gateways(aws, with("internet-gateway-id", id)).await?;
        let vpc =
            gateways.iter().find(|gateway| gateway.internet_gateway_id() == Some(id)).and_then(attached_vpc);
        let delete = || {
            let call = aws.ec2.delete_internet_gateway().internet_gateway_id(id);
            aws.write("ec2:DeleteInternetGateway", call.send())
        };
        let mut outcome = delete().await;
        let is_ours_to_detach = spec.is_some_and(|spec| spec.vpc.is_some());
        if let Some(vpc) = vpc.filter(|_| is_ours_to_detach && blockers::is_in_use(&outcome)) {
            detach(aws, id, vpc).await?;
            outcome = delete().await.map_err(|failure| failure.after_disruption(true));
        }
        blockers::explain(outcome, async { Vec::from_iter(vpc.map(str::to_owned)) }).await
    }
}

async fn detach(aws: &Aws, id: &str, vpc: &str) -> Result<(), Failure> {
    let call = aws.ec2.detach_internet_gateway().internet_gateway_id(id).vpc_id(vpc);
    let outcome = aws.write("ec2:DetachInternetGateway", call.send()).await.or_missing("Gateway.NotAttached");
    blockers::explain(outcome, blockers::of_attachment(aws, vpc)).await
}

/// AWS calls a finished attachment `available`, which the SDK does not know.
fn attached_vpc(gateway: &sdk::InternetGateway) -> Option<&str> {
    let mut attachments = gateway.attachments().iter();
    attachments
        .find(|attachment| {
            !matches!(attachment.state(), Some(AttachmentStatus::Detaching | AttachmentStatus::Detached))
        })?
        .vpc_id()
}

fn resource(aws: &Aws, gateway: &sdk::InternetGateway) -> Result<Resource<InternetGatewaySpec>, Failure> {
    let mut found = common::found_in(
        aws,
        gateway.owner_id(),
        &ResourceType::InternetGateway,
        gateway.internet_gateway_id(),
        gateway.tags(),
    )?;
    if gateway.attachments().iter().any(|attachment| attachment.state() == Some(&AttachmentStatus::Attaching))
    {
        found.unusable = Some("AWS is still attaching the gateway".to_owned());
    }
    Ok(Resource::new(found, InternetGatewaySpec { vpc: attached_vpc(gateway).map(Ref::to_id) }))
}
