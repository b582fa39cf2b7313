//! The controller calls nothing that the kinds leave out of their `PERMISSIONS`.

use std::collections::BTreeSet;

use stayput::kinds;

use super::example::Example;
use crate::harness::Call;

/// Sweeps read every kind, but only the example's kinds have a reason to write.
pub fn assert_declared(example: &Example, calls: &[Call]) {
    let reads = kinds::ALL.iter().flat_map(|kind| kind.permissions().read);
    let in_use = example.objects().filter_map(|object| kinds::by_name(object["kind"].as_str()?));
    let writes = in_use.flat_map(|kind| kind.permissions().write);
    let declared: BTreeSet<&str> = reads.chain(writes).copied().collect();
    let undeclared: BTreeSet<String> = calls
        .iter()
        .filter(|call| call.is_aws() && call.action != "GetCallerIdentity")
        .map(permission_for)
        .filter(|permission| !declared.contains(permission.as_str()))
        .collect();
    assert!(undeclared.is_empty(), "called, but missing from PERMISSIONS: {undeclared:?}");
}

fn permission_for(call: &Call) -> String {
    match call.service.as_str() {
        "s3" => format!("s3:{}", s3_permission(&call.action)),
        service => format!("{service}:{}", call.action),
    }
}

/// S3 alone names its permissions differently from its calls.
fn s3_permission(action: &str) -> String {
    let renamed = match action {
        "ListBuckets" => "ListAllMyBuckets",
        "HeadBucket" | "ListObjects" | "ListObjectsV2" => "ListBucket",
        "ListObjectVersions" => "ListBucketVersions",
        "ListMultipartUploads" => "ListBucketMultipartUploads",
        "DeleteObjects" => "DeleteObject",
        other => other,
    };
    let split = |verb| Some((verb, renamed.strip_prefix(verb)?));
    let Some((verb, setting)) = ["Get", "Put", "Delete"].into_iter().find_map(split) else {
        return renamed.to_owned();
    };
    let setting = match setting {
        "BucketCors" => "BucketCORS",
        "BucketEncryption" => "EncryptionConfiguration",
        "BucketLifecycle" | "BucketLifecycleConfiguration" => "LifecycleConfiguration",
        "BucketNotificationConfiguration" => "BucketNotification",
        "BucketReplication" => "ReplicationConfiguration",
        "ObjectLockConfiguration" => "BucketObjectLockConfiguration",
        "PublicAccessBlock" => "BucketPublicAccessBlock",
        "BucketTagging" | "BucketOwnershipControls" => setting,
        _ => return renamed.to_owned(),
    };
    // Removing one of these settings takes the permission to put it.
    format!("{}{setting}", if verb == "Get" { "Get" } else { "Put" })
}
