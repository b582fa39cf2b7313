//! What a resource may look like when a change of it has stopped half way.

use std::collections::BTreeSet;

use serde_json::Value;
use stayput::{
    api::ownership,
    aws::Policy,
    plan::fields::{split_entry, top_level},
};
use wildmatch::WildMatch;

use crate::{
    conformance::{hand::Reading, stage::Stage},
    harness::block_on,
};

/// Between them, the policies of the examples treat each of these differently.
const ACTIONS: [&str; 6] = [
    "iam:CreateUser",
    "s3:DeleteBucket",
    "ec2:RunInstances",
    "kms:Decrypt",
    "logs:CreateLogStream",
    "xray:PutTraceSegments",
];

#[track_caller]
pub fn assert_same(now: &Reading, first: &Reading, is_compared: impl Fn(&str) -> bool) {
    let mut differences = now.differences(first);
    differences.retain(|path| !ownership::is_own_path(path) && is_compared(path));
    let shown =
        differences.iter().map(|path| format!("{path}: {:?}", [first, now].map(|it| it.fields.value(path))));
    assert!(differences.is_empty(), "no longer as at first: {:#?}", Vec::from_iter(shown));
}

/// Every path has its old value or its new one, and the resource gives no right that neither gives.
#[track_caller]
pub fn assert_between(stage: &Stage, now: &Reading, old: &Reading, new: &Reading) {
    let unlike_new = now.differences(new);
    assert_same(now, old, |path| unlike_new.contains(path));
    let allowed = &rights(stage, old) | &rights(stage, new);
    let gained = &rights(stage, now) - &allowed;
    assert!(gained.is_empty(), "rights that neither the old nor the new spec gives: {gained:?}");
}

/// No entry has left a list that still lacks one of its new entries.
#[track_caller]
pub fn assert_nothing_lost_early(now: &Reading, old: &Reading, new: &Reading) {
    let lacking = |wanted: &Reading| {
        let paths = wanted.fields.values.keys().filter(|path| now.fields.value(path).is_none());
        BTreeSet::from_iter(
            paths.filter(|path| split_entry(path).is_some()).map(|path| top_level(path).to_owned()),
        )
    };
    let both = &lacking(old) & &lacking(new);
    assert!(
        both.is_empty(),
        "{both:?} lost old entries, and lacks new ones: {:#?}",
        now.fields.values.keys()
    );
}

/// The rights that arise from several settings together.
fn rights(stage: &Stage, reading: &Reading) -> BTreeSet<String> {
    let spec = &reading.listed.spec;
    match &**stage.kind.name() {
        "IamRole" => role_rights(stage, spec),
        "Bucket" => {
            let is_open = |it: &Value| it["Effect"] == "Allow" && it["Principal"] == "*";
            let is_public = items(&spec["policy"]["Statement"]).any(is_open)
                && spec["publicAccessBlock"]["restrictPublicBuckets"] == false;
            let expires = items(&spec["lifecycle"]["rules"]).any(|rule| rule["expiration"].is_object());
            let all =
                [("public", is_public), ("expiry for good", expires && spec["versioning"] != "Enabled")];
            all.into_iter().filter(|(_, holds)| *holds).map(|(right, _)| right.to_owned()).collect()
        }
        _ => BTreeSet::new(),
    }
}

/// Each service that may assume the role, with each action that it then may take.
fn role_rights(stage: &Stage, role: &Value) -> BTreeSet<String> {
    let iam = aws_sdk_iam::Client::new(&stage.world.aws_config());
    let document = |arn: &Value| {
        let call = iam.get_policy_version().policy_arn(arn.as_str().unwrap()).version_id("v1");
        let text = block_on(call.send()).unwrap().policy_version.unwrap().document;
        serde_json::to_value(Policy::from_aws(text.as_deref()).unwrap()).unwrap()
    };
    let inline = role["inlinePolicies"].as_object().unwrap().values().cloned();
    let policies = Vec::from_iter(inline.chain(items(&role["managedPolicyArns"]).map(document)));
    let boundary = Some(&role["permissionsBoundary"]).filter(|arn| *arn != "").map(document);
    let says = |policy: &Value, effect: &str, action: &str| {
        let statements = items(&policy["Statement"]).filter(|statement| statement["Effect"] == effect);
        statements
            .flat_map(|it| items(&it["Action"]))
            .any(|it| WildMatch::new(it.as_str().unwrap()).matches(action))
    };
    let actions = ACTIONS.into_iter().filter(|action| {
        policies.iter().any(|policy| says(policy, "Allow", action))
            && !policies.iter().any(|policy| says(policy, "Deny", action))
            && boundary.as_ref().is_none_or(|boundary| says(boundary, "Allow", action))
    });
    let trusted = || {
        items(&role["assumeRolePolicyDocument"]["Statement"])
            .flat_map(|it| items(&it["Principal"]["Service"]))
    };
    actions.flat_map(|action| trusted().map(move |service| format!("{service} may {action}"))).collect()
}

/// A list, or a single value in its place.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter()
}
