//! A change event brings every kind's correction forward.

use serde_json::{Value, json};
use stayput::{
    api::Status,
    plan::fields::{TAGS, entry_path},
};

use super::{registry::Sweeps, stage::on_each_stage};
use crate::harness::{ALICE, Queue};

/// A call that changes the kind, with its parameters as CloudTrail lays them out.
fn typical_call(kind: &str, Status { id, arn, outputs, .. }: &Status) -> (&'static str, Value) {
    match kind {
        "Vpc" => ("ec2:ModifyVpcAttribute", json!({"vpcId": id})),
        "Subnet" => ("ec2:ModifySubnetAttribute", json!({"subnetId": id})),
        "InternetGateway" => {
            ("ec2:DetachInternetGateway", json!({"internetGatewayId": id, "vpcId": "vpc-1"}))
        }
        "ElasticIp" => ("ec2:DisassociateAddress", json!({"associationId": "eipassoc-1"})),
        "NatGateway" => ("ec2:DeleteNatGateway", json!({"DeleteNatGatewayRequest": {"NatGatewayId": id}})),
        "RouteTable" => ("ec2:DeleteRoute", json!({"routeTableId": id})),
        "SecurityGroup" => {
            ("ec2:ModifySecurityGroupRules", json!({"ModifySecurityGroupRulesRequest": {"GroupId": id}}))
        }
        "VpcEndpoint" => {
            let request = json!({"VpcEndpointId": {"tag": 1, "content": id}});
            ("ec2:DeleteVpcEndpoints", json!({"DeleteVpcEndpointsRequest": request}))
        }
        "KeyPair" => {
            ("ec2:CreateTags", json!({"resourcesSet": {"items": [{"resourceId": outputs["keyPairId"]}]}}))
        }
        "Instance" => ("ec2:StopInstances", json!({"instancesSet": {"items": [{"instanceId": id}]}})),
        "Volume" => ("ec2:ModifyVolume", json!({"ModifyVolumeRequest": {"VolumeId": id}})),
        "LaunchTemplate" => {
            ("ec2:ModifyLaunchTemplate", json!({"ModifyLaunchTemplateRequest": {"LaunchTemplateId": id}}))
        }
        "AutoScalingGroup" => ("autoscaling:UpdateAutoScalingGroup", json!({"autoScalingGroupName": id})),
        "Bucket" => ("s3:PutBucketTagging", json!({"bucketName": id})),
        "IamPolicy" => ("iam:CreatePolicyVersion", json!({"policyArn": arn})),
        "IamRole" => ("iam:PutRolePolicy", json!({"roleName": id, "policyName": "more"})),
        "InstanceProfile" => ("iam:TagInstanceProfile", json!({"instanceProfileName": id})),
        other => panic!("give {other} a typical call here"),
    }
}

#[test]
fn every_kind_is_corrected_on_its_change_event() {
    on_each_stage(Sweeps::Rare, |stage| {
        let (world, queue) = (stage.world, Queue::new(stage.world));
        let mut drifted = stage.read_subject();
        stage.kill_controller();
        stage.start(queue.controller());
        // Once this is answered, the one sweep is over.
        world.stayput(&format!("refresh {}", stage.subject)).shown(0);

        let status = stage.await_settled();
        let path = entry_path(TAGS, "stayput:owner");
        drifted.fields.values.remove(&path);
        stage.hand.change(&drifted.listed.meta.id, &[path], &drifted);
        let (call, request) = typical_call(stage.kind.name(), &status);
        queue.send(queue.event(call, request));
        world.await_status(&stage.subject, "to be corrected, and to name the caller", |status| {
            status
                .last_drift
                .as_ref()
                .is_some_and(|last| last.corrected_at.is_some() && last.actor.as_deref() == Some(ALICE))
        });
        stage.read_subject();
    });
}
