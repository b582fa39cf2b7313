//! Roles, managed policies and instance profiles, and what their tests share.

mod lifecycle;
mod rights;
mod rollbacks;

use aws_sdk_iam::{Client, types::Role};
use serde_json::{Value, json};
use stayput::{api::ConditionType, aws::Policy};

use super::steps::*;
use crate::{
    e2e::specs::{assert_contains, denial, with},
    harness::{World, block_on},
};

const ROLE: &str = "IamRole/web";
const POLICY: &str = "IamPolicy/extra";
const PROFILE: &str = "InstanceProfile/web";

fn iam(world: &World) -> Client {
    Client::new(&world.aws_config())
}

fn trusting(principal: Value) -> Value {
    let statement = json!({"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"});
    json!({"Version": "2012-10-17", "Statement": [statement]})
}

fn allowing(action: &str) -> Value {
    json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}]})
}

fn role_with(mut spec: Value) -> Value {
    spec["assumeRolePolicyDocument"] = trusting(json!({"Service": "ec2.amazonaws.com"}));
    spec
}

fn role(iam: &Client, name: &str) -> Role {
    block_on(iam.get_role().role_name(name).send()).unwrap().role.unwrap()
}

fn inline_names(iam: &Client, role: &str) -> Vec<String> {
    let mut names = block_on(iam.list_role_policies().role_name(role).send()).unwrap().policy_names;
    names.sort();
    names
}

fn attached(iam: &Client, role: &str) -> Vec<String> {
    let answer = block_on(iam.list_attached_role_policies().role_name(role).send()).unwrap();
    answer.attached_policies().iter().map(|policy| policy.policy_arn.clone().unwrap()).collect()
}

fn policy_by_hand(iam: &Client, name: &str) -> String {
    let call = iam.create_policy().policy_name(name).policy_document(allowing("s3:GetObject").to_string());
    block_on(call.send()).unwrap().policy.unwrap().arn.unwrap()
}
