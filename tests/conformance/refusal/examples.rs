//! The kinds' examples, made as hard as they can be: at their quotas, and with limits beside grants.

use serde_json::{Value, json};

use crate::{
    conformance::example::{Example, merge},
    harness::{World, manifest},
};

/// The subject and its edit then take every path that has several steps.
pub fn harden(world: &World, example: &mut Example) {
    let (subject, edit) = match example.subject["kind"].as_str().unwrap() {
        "Vpc" => (json!({}), json!({"secondaryCidrBlocks": ["100.64.0.0/17", "100.65.0.0/16"]})),
        "ElasticIp" => {
            add_two_instances(example);
            (json!({"instance": {"name": "blue"}}), json!({"instance": {"name": "green"}}))
        }
        "RouteTable" => {
            world.configure(json!({"routesPerTable": 2}));
            (json!({}), json!({}))
        }
        "SecurityGroup" => {
            world.configure(json!({"rulesPerGroup": 5}));
            (json!({}), json!({}))
        }
        // A volume cannot shrink again.
        "Volume" => (json!({}), json!({"size": 100})),
        "Bucket" => bucket(),
        "IamRole" => role(example),
        _ => return,
    };
    merge(&mut example.subject["spec"], &subject);
    example.edit["spec"].as_object_mut().unwrap().extend(edit.as_object().unwrap().clone());
}

fn add_two_instances(example: &mut Example) {
    let instance = json!({"subnet": {"name": "main"}, "image": {"id": "ami-0a000000000000002"}, "instanceType": "t3.micro"});
    example.prerequisites.extend([
        manifest("Vpc/main", json!({"cidrBlock": "10.0.0.0/16"})),
        manifest("Subnet/main", json!({"vpc": {"name": "main"}, "cidrBlock": "10.0.0.0/24"})),
        manifest("InternetGateway/main", json!({"vpc": {"name": "main"}})),
        manifest("Instance/blue", instance.clone()),
        manifest("Instance/green", instance),
    ]);
}

/// Only the block keeps the first policy from being public, and only versioning its expiry from being final.
fn bucket() -> (Value, Value) {
    let objects = json!({"arnOf": {"kind": "Bucket", "name": "uploads"}, "suffix": "/*"});
    let subject = json!({
        "publicAccessBlock": {"blockPublicPolicy": false},
        "policy": {"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects}]},
        "lifecycle": {"rules": [{"id": "old", "expiration": {"days": 30}}]},
    });
    let rules = json!([{"id": "tidy", "abortIncompleteMultipartUpload": {"daysAfterInitiation": 1}}]);
    (subject, json!({"lifecycle": {"rules": rules}}))
}

/// The edit trusts another service, swaps the boundary and a Deny, and allows everything.
fn role(example: &mut Example) -> (Value, Value) {
    let policy = |effect: &str, actions: &[&str]| json!({"Version": "2012-10-17", "Statement": [{"Effect": effect, "Action": actions, "Resource": "*"}]});
    let [narrow, wide, no_traces, no_users] = [
        ("narrow", policy("Allow", &["logs:*", "xray:*"])),
        ("wide", policy("Allow", &["logs:*", "xray:*", "s3:*", "iam:*"])),
        ("no-traces", policy("Deny", &["xray:*"])),
        ("no-users", policy("Deny", &["iam:*", "xray:*"])),
    ]
    .map(|(name, document)| {
        example
            .prerequisites
            .push(manifest(&format!("IamPolicy/{name}"), json!({"policyDocument": document})));
        json!({"arnOf": {"kind": "IamPolicy", "name": name}})
    });
    let mut inline = example.edit["spec"]["inlinePolicies"].clone();
    inline["admin"] = policy("Allow", &["*"]);
    (
        json!({"permissionsBoundary": narrow, "managedPolicyArns": [no_traces]}),
        json!({"permissionsBoundary": wide, "managedPolicyArns": [no_users], "inlinePolicies": inline}),
    )
}

/// Makes the edit one that needs a new resource, which can exist beside the old one.
pub fn replace(world: &World, example: &mut Example) {
    let edit = match example.subject["kind"].as_str().unwrap() {
        "Vpc" => json!({"cidrBlock": "10.99.0.0/16"}),
        "Subnet" => json!({"cidrBlock": "10.31.9.0/24", "ipv6CidrBlockIndex": 9}),
        // Nothing else of these two is fixed.
        "InternetGateway" | "ElasticIp" => {
            merge(&mut example.subject["spec"], &json!({"vpc": null, "region": "us-east-1"}));
            json!({"region": "eu-west-1"})
        }
        "NatGateway" => json!({"connectivityType": "private", "elasticIp": null}),
        "RouteTable" => {
            example.prerequisites.push(manifest("Vpc/other", json!({"cidrBlock": "10.99.0.0/16"})));
            json!({"vpc": {"name": "other"}, "routes": [], "subnets": []})
        }
        "VpcEndpoint" => json!({"serviceName": "com.amazonaws.us-east-1.dynamodb"}),
        "Instance" => json!({"image": {"owner": null, "name": null, "id": "ami-0a000000000000004"}}),
        "Volume" => {
            json!({"kmsKeyId": format!("arn:aws:kms:us-east-1:{}:key/next", world.account), "attachment": {"device": "/dev/sdg"}})
        }
        _ => json!({"name": format!("successor-{}", world.account)}),
    };
    example.subject["spec"]["replacePolicy"] = json!("CreateBeforeDelete");
    example.edit = json!({"spec": edit});
}
