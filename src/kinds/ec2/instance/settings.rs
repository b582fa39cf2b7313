//! The settings that change while an instance runs.

use aws_sdk_ec2::types::{self as sdk, IamInstanceProfileAssociationState as Association};

use super::spec::{InstanceSpec, State};
use crate::{
    aws::Aws,
    kinds::{
        Update,
        ec2::{
            common,
            describe::with,
            launch::{self, METADATA, MetadataOptions, with_metadata_options},
        },
    },
    plan::{Failure, FailureClass},
};

/// Changes one top-level field, which suits AWS's one attribute per call.
pub async fn apply(aws: &Aws, update: &Update<'_, InstanceSpec>, field: &str) -> Result<(), Failure> {
    let (id, launch) = (update.id(), &update.wanted.launch);
    let call = aws.ec2.modify_instance_attribute().instance_id(id);
    let call = match field {
        "instanceProfile" => return set_profile(aws, update).await,
        METADATA => return set_metadata_options(aws, update).await,
        "monitoring" => return set_monitoring(aws, id, launch.monitoring == Some(true)).await,
        "securityGroups" => call.set_groups(launch.security_groups.as_deref().map(common::ids)),
        "sourceDestCheck" => call.source_dest_check(flag(update.wanted.source_dest_check)),
        "disableApiTermination" => call.disable_api_termination(flag(launch.disable_api_termination)),
        "disableApiStop" => call.disable_api_stop(flag(launch.disable_api_stop)),
        "instanceInitiatedShutdownBehavior" => call.instance_initiated_shutdown_behavior(
            sdk::AttributeValue::builder()
                .set_value(launch.instance_initiated_shutdown_behavior.clone())
                .build(),
        ),
        other => {
            return Err(Failure::new(FailureClass::Rejected, format!("AWS cannot change {other} in place")));
        }
    };
    aws.write("ec2:ModifyInstanceAttribute", call.send()).await.map(drop)
}

pub fn flag(value: Option<bool>) -> sdk::AttributeBooleanValue {
    common::flag(value == Some(true))
}

pub fn profile_named(name: String) -> sdk::IamInstanceProfileSpecification {
    sdk::IamInstanceProfileSpecification::builder().name(name).build()
}

async fn set_monitoring(aws: &Aws, id: &str, on: bool) -> Result<(), Failure> {
    if on {
        aws.write("ec2:MonitorInstances", aws.ec2.monitor_instances().instance_ids(id).send()).await.map(drop)
    } else {
        aws.write("ec2:UnmonitorInstances", aws.ec2.unmonitor_instances().instance_ids(id).send())
            .await
            .map(drop)
    }
}

async fn set_metadata_options(aws: &Aws, update: &Update<'_, InstanceSpec>) -> Result<(), Failure> {
    let options = MetadataOptions::overlaid(
        update.present.spec.launch.metadata_options.as_ref(),
        update.wanted.launch.metadata_options.as_ref(),
        |path| update.changes.iter().any(|change| change.path == path),
    );
    let call = with_metadata_options!(aws.ec2.modify_instance_metadata_options(), options);
    aws.write("ec2:ModifyInstanceMetadataOptions", call.instance_id(update.id()).send()).await.map(drop)
}

async fn set_profile(aws: &Aws, update: &Update<'_, InstanceSpec>) -> Result<(), Failure> {
    let id = update.id();
    let wanted = launch::optional_id(update.wanted.launch.instance_profile.as_ref()).map(profile_named);
    if let Some(association) = association(aws, id).await? {
        // A replacement leaves no gap in credentials, but AWS makes one only on a running instance.
        if wanted.is_some() && update.present.spec.state == Some(State::Running) {
            let call = aws.ec2.replace_iam_instance_profile_association().association_id(association);
            let call = call.set_iam_instance_profile(wanted);
            return aws.write("ec2:ReplaceIamInstanceProfileAssociation", call.send()).await.map(drop);
        }
        let call = aws.ec2.disassociate_iam_instance_profile().association_id(association);
        aws.write("ec2:DisassociateIamInstanceProfile", call.send()).await?;
    }
    let Some(profile) = wanted else { return Ok(()) };
    let call = aws.ec2.associate_iam_instance_profile().instance_id(id).iam_instance_profile(profile);
    aws.write("ec2:AssociateIamInstanceProfile", call.send()).await.map(drop)
}

async fn association(aws: &Aws, id: &str) -> Result<Option<String>, Failure> {
    let call = aws.ec2.describe_iam_instance_profile_associations().set_filters(with("instance-id", id));
    let answer = aws.read("ec2:DescribeIamInstanceProfileAssociations", call.send()).await?;
    let live = answer.iam_instance_profile_associations().iter().find(|it| {
        it.instance_id() == Some(id)
            && matches!(it.state(), Some(Association::Associated | Association::Associating))
    });
    Ok(live.and_then(|it| it.association_id.clone()))
}
