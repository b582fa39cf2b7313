//! Bucket policies.

use super::*;

fn policy_of(world: &World, bucket: &str) -> Option<String> {
    block_on(world.s3().get_bucket_policy().bucket(bucket).send()).ok()?.policy
}

fn objects() -> Value {
    json!({"arnOf": {"kind": "Bucket", "name": "data"}, "suffix": "/*"})
}

#[test]
fn bucket_and_role_that_name_each_other_are_created_and_deleted() {
    let world = World::new();
    let _controller = world.start();
    let grant = json!({
        "Effect": "Allow", "Principal": {"AWS": arn_of("IamRole", "reader")}, "Action": "s3:GetObject", "Resource": objects(),
    });
    world.fault(json!({
        "effect": "failBefore", "action": "PutBucketPolicy",
        "status": 400, "code": "MalformedPolicy", "message": "Invalid principal in policy",
    }));
    world.apply(
        BUCKET,
        json!({"deletionPolicy": "Delete", "policy": {"Version": "2012-10-17", "Statement": [grant]}}),
    );
    world.await_reconciling(BUCKET, "WaitingForReference");
    let mut role = role_for("ec2.amazonaws.com");
    let read = json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": objects()});
    role["inlinePolicies"] = json!({"read": {"Version": "2012-10-17", "Statement": [read]}});
    let (role, bucket) = (ready(&world, "IamRole/reader", role), world.await_ready(BUCKET));

    let (policy, objects) = (policy_of(&world, &bucket).unwrap(), format!("arn:aws:s3:::{bucket}/*"));
    let principal = format!("arn:aws:iam::{}:role/{role}", world.account);
    assert!(policy.contains(&principal) && policy.contains(&objects), "{policy}");
    let iam = aws_sdk_iam::Client::new(&world.aws_config());
    let inline = block_on(iam.get_role_policy().role_name(&role).policy_name("read").send()).unwrap();
    assert!(inline.policy_document.contains(&bucket));
    // A principal that S3 has not heard of yet is no reason to call for a person.
    assert_eq!(world.faults_fired(), 1);
    assert!(world.events(BUCKET).iter().all(|event| event.reason != "AwsRejected"));

    world.delete_all();
    assert_eq!(world.inventory(), []);
}

#[test]
fn policy_that_s3_respells_is_no_difference_and_an_empty_one_is_removed() {
    let world = World::new();
    let _controller = world.start();
    let statement = json!({
        "Sid": "", "Effect": "Allow", "Principal": {"AWS": [world.account]},
        "Action": ["s3:PutObject", "s3:GetObject"], "Resource": [objects()],
        "Condition": {"Bool": {"aws:SecureTransport": true}},
    });
    let name = ready(&world, BUCKET, json!({"policy": format!("{:#}", json!({"Statement": statement}))}));

    let mark = world.mark();
    let respell = |account: &str| {
        let statement = json!({
            "Effect": "Allow", "Principal": {"AWS": format!("arn:aws:iam::{account}:root")},
            "Action": ["s3:GetObject", "s3:PutObject"], "Resource": format!("arn:aws:s3:::{name}/*"),
            "Condition": {"Bool": {"aws:SecureTransport": "true"}},
        });
        let policy = json!({"Version": "2008-10-17", "Statement": [statement]}).to_string();
        block_on(world.s3().put_bucket_policy().bucket(&name).policy(policy).send()).unwrap();
    };
    respell(&world.account);
    world.assert_quiet();
    world.assert_no_aws_writes_since(mark);

    respell("999999999999");
    world.eventually("the stranger to lose access", || {
        policy_of(&world, &name).unwrap().contains(&world.account)
    });
    edit(&world, BUCKET, json!({"policy": ""}));
    assert_eq!(policy_of(&world, &name), None);
}
