//! A customer managed policy. Each change of its document is a new version.

use std::collections::BTreeMap;

use aws_sdk_iam::types::{self as sdk, PolicyScopeType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{self, CONFLICT, MISSING, NAME_PATTERN, PAGE_SIZE};
use crate::{
    aws::{Aws, OrMissing, Policy, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::{
            in_use::require_unused,
            kind::{Emit, Kind, KindInfo, Listing, Query, TagEdit},
        },
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, FailureClass, Fields},
};

const DOCUMENT: &str = "policyDocument";
const MAX_SIZE: usize = 6144;
const MAX_VERSIONS: usize = 5;

pub struct IamPolicy;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IamPolicySpec {
    /// The name in AWS. Default: the object's name and a short hash. Fixed.
    #[schemars(length(min = 1, max = 128), pattern(NAME_PATTERN))]
    name: Option<String>,
    /// The path in its ARN, with a slash at each end. Default: /. Fixed.
    #[schemars(length(max = 512), pattern("^(/[A-Za-z0-9.,+@=_-]+)*/$"))]
    path: Option<String>,
    /// What the policy is for. Fixed.
    #[schemars(length(max = 1000))]
    description: Option<String>,
    /// The policy, as YAML or a JSON string of up to 6,144 characters. A change becomes the new default version; at AWS's limit of five, the oldest is deleted.
    policy_document: Policy,
}

impl Kind for IamPolicy {
    type Spec = IamPolicySpec;

    const INFO: KindInfo = KindInfo {
        name: "IamPolicy",
        plural: "iampolicies",
        description: "A customer managed IAM policy, for roles to attach.",
    };

    const CAPABILITIES: Capabilities =
        Capabilities { access_fields: &[DOCUMENT], reads_access_at_once: true, ..common::CAPABILITIES };

    const LISTING: Listing = Listing::ByName;

    const OUTPUTS: &'static [(&'static str, &'static str)] = &[
        ("uniqueId", "IAM's own ID for it, which a later namesake does not share."),
        ("defaultVersionId", "The version that is in force, such as v2."),
    ];

    const EVENTS: Events =
        Events::of("iam", &["*PolicyVersion", "DeletePolicy", "TagPolicy", "UntagPolicy"], &["policyArn"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &[
            "iam:ListPolicies",
            "iam:GetPolicy",
            "iam:GetPolicyVersion",
            "iam:ListPolicyVersions",
            "iam:ListEntitiesForPolicy",
        ],
        write: &[
            "iam:CreatePolicy",
            "iam:TagPolicy",
            "iam:UntagPolicy",
            "iam:CreatePolicyVersion",
            "iam:DeletePolicyVersion",
            "iam:DeletePolicy",
        ],
    };

    const ARNS_AT_CREATE: &'static [&'static str] = &[DOCUMENT];

    fn fields(spec: &IamPolicySpec, fields: &mut Fields) {
        fields.set("name", &spec.name).fixed();
        fields.set("path", &spec.path).fixed();
        fields.set("description", &spec.description).fixed();
        fields.set(DOCUMENT, spec.policy_document.canonical()).grants(true);
    }

    fn check(spec: &IamPolicySpec) -> Result<(), String> {
        if spec.policy_document.is_empty() {
            return Err("policyDocument cannot be empty".to_owned());
        }
        spec.policy_document.check_size(DOCUMENT, MAX_SIZE)
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, IamPolicySpec>) -> Result<(), Failure> {
        for name in common::names_in(query)? {
            let Some(policy) = get(aws, name).await.or_missing(MISSING)? else { continue };
            let (arn, unique_id) =
                (required(policy.arn(), "Arn")?, required(policy.policy_id(), "PolicyId")?);
            let mut found = common::found(name, arn, unique_id, policy.tags());
            found.output("defaultVersionId", policy.default_version_id);
            let spec = IamPolicySpec {
                name: policy.policy_name,
                path: policy.path,
                description: Some(policy.description.unwrap_or_default()),
                policy_document: Policy::default(),
            };
            emit(Resource::new(found, spec))?;
        }
        Ok(())
    }

    async fn names(aws: &Aws) -> Result<Vec<String>, Failure> {
        Ok(all(aws).await?.into_iter().filter_map(|policy| policy.policy_name).collect())
    }

    async fn inspect(
        aws: &Aws,
        policy: &mut Resource<IamPolicySpec>,
        _: Option<&IamPolicySpec>,
    ) -> Result<(), Failure> {
        let found = &policy.meta;
        let version = required(found.outputs.get("defaultVersionId"), "DefaultVersionId")?;
        let (arn, unique_id) =
            (required(found.arn.as_ref(), "Arn")?, required(found.fingerprint.as_ref(), "PolicyId")?);
        policy.spec.policy_document = read_version(aws, arn, unique_id, version).await?;
        Ok(())
    }

    /// The listing names the version in force, and each version is read only once.
    async fn read_access(
        aws: &Aws,
        wanted: BTreeMap<String, IamPolicySpec>,
    ) -> Result<BTreeMap<String, IamPolicySpec>, Failure> {
        let by_name = |policy: sdk::Policy| Some((policy.policy_name()?.to_ascii_lowercase(), policy));
        let listed: BTreeMap<String, sdk::Policy> = all(aws).await?.into_iter().filter_map(by_name).collect();
        let mut policies = BTreeMap::new();
        for (name, spec) in wanted {
            if let Some(policy) = listed.get(&name.to_ascii_lowercase()) {
                policies
                    .insert(name, IamPolicySpec { policy_document: in_force(aws, policy).await?, ..spec });
            }
        }
        Ok(policies)
    }

    async fn create(aws: &Aws, create: Create<'_, IamPolicySpec>) -> Result<String, Failure> {
        let call = aws
            .iam
            .create_policy()
            .policy_name(create.name)
            .set_path(create.spec.path.clone())
            .set_description(create.spec.description.clone())
            .policy_document(create.spec.policy_document.to_json())
            .set_tags(common::sdk_tags(create.tags)?);
        aws.write("iam:CreatePolicy", call.send()).await?;
        Ok(create.name.to_owned())
    }

    async fn update(aws: &Aws, update: Update<'_, IamPolicySpec>) -> Result<(), Failure> {
        let arn = required(update.present.meta.arn.as_deref(), "Arn")?;
        let create = || {
            let call = aws.iam.create_policy_version().policy_arn(arn).set_as_default(true);
            aws.write(
                "iam:CreatePolicyVersion",
                call.policy_document(update.wanted.policy_document.to_json()).send(),
            )
        };
        // Tried first, so that no old version goes for a document that IAM refuses.
        match create().await {
            // Room for the default version and the new one.
            Err(failure)
                if failure.has_code("LimitExceeded")
                    && prune_versions(aws, arn, MAX_VERSIONS - 2).await? =>
            {
                create().await.map(drop)
            }
            outcome => outcome.map(drop),
        }
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        let arn = required(get(aws, id).await?.arn, "Arn")?;
        let set = || async {
            let call = aws.iam.tag_policy().policy_arn(&arn).set_tags(common::sdk_tags(&edit.set)?);
            aws.write("iam:TagPolicy", call.send()).await.map(drop)
        };
        let remove = || async {
            let call = aws.iam.untag_policy().policy_arn(&arn).set_tag_keys(Some(edit.remove.clone()));
            aws.write("iam:UntagPolicy", call.send()).await.map(drop)
        };
        edit.apply(set, remove).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&IamPolicySpec>) -> Result<(), Failure> {
        let arn = required(get(aws, id).await?.arn, "Arn")?;
        require_unused(&format!("policy {id} is still used by"), &users(aws, &arn).await?)?;
        let delete = || aws.write("iam:DeletePolicy", aws.iam.delete_policy().policy_arn(&arn).send());
        // Tried first, so that a policy that may not be deleted keeps its versions.
        match delete().await {
            Err(failure) if failure.has_code(CONFLICT) && prune_versions(aws, &arn, 0).await? => {
                delete().await.map(drop)
            }
            outcome => outcome.map(drop),
        }
    }
}

/// The document in force of any managed policy.
pub(super) async fn document(aws: &Aws, arn: &str) -> Result<Policy, Failure> {
    in_force(aws, &get_by_arn(aws, arn).await?).await
}

async fn in_force(aws: &Aws, policy: &sdk::Policy) -> Result<Policy, Failure> {
    let version = required(policy.default_version_id(), "DefaultVersionId")?;
    read_version(aws, required(policy.arn(), "Arn")?, required(policy.policy_id(), "PolicyId")?, version)
        .await
}

async fn read_version(aws: &Aws, arn: &str, unique_id: &str, version: &str) -> Result<Policy, Failure> {
    let read = async {
        let call = aws.iam.get_policy_version().policy_arn(arn).version_id(version);
        let answer = match aws.read("iam:GetPolicyVersion", call.send()).await {
            // IAM may name a new default version before it can show it.
            Err(failure) if failure.has_code(MISSING) => {
                Err(Failure { class: FailureClass::Busy, ..failure })
            }
            answer => answer,
        };
        required(answer?.policy_version.and_then(|version| version.document), "Document")
    };
    // A version never changes, and a policy never uses its number again.
    Policy::from_aws(Some(
        &aws.memo().get_or_read(format!("policy version {unique_id} {version}"), read).await?,
    ))
}

async fn all(aws: &Aws) -> Result<Vec<sdk::Policy>, Failure> {
    let call = aws.iam.list_policies().scope(PolicyScopeType::Local).max_items(PAGE_SIZE);
    let page = |marker| call.clone().set_marker(marker).send();
    aws.read_pages("iam:ListPolicies", page, |page| (page.policies, page.marker)).await
}

/// A name is unique in its account, but IAM reads by ARN, and that has the path in it too.
async fn get(aws: &Aws, name: &str) -> Result<sdk::Policy, Failure> {
    let remembered = aws.memo().get_or_read(format!("policy ARN {name}"), search(aws, name)).await?;
    match get_by_arn(aws, &remembered).await.or_missing(MISSING)? {
        Some(policy) => Ok(policy),
        None => get_by_arn(aws, &search(aws, name).await?).await,
    }
}

async fn search(aws: &Aws, name: &str) -> Result<String, Failure> {
    let is_named =
        |policy: &sdk::Policy| policy.policy_name().is_some_and(|its| its.eq_ignore_ascii_case(name));
    all(aws).await?.into_iter().find(is_named).and_then(|policy| policy.arn).ok_or_else(|| Failure {
        code: Some(MISSING.to_owned()),
        ..Failure::new(FailureClass::NotFound, format!("IAM lists no policy named {name}"))
    })
}

async fn get_by_arn(aws: &Aws, arn: &str) -> Result<sdk::Policy, Failure> {
    required(aws.read("iam:GetPolicy", aws.iam.get_policy().policy_arn(arn).send()).await?.policy, "Policy")
}

/// Keeps the default version, and the newest `spare` of the others. Returns whether any went.
async fn prune_versions(aws: &Aws, arn: &str, spare: usize) -> Result<bool, Failure> {
    let page = |marker| aws.iam.list_policy_versions().policy_arn(arn).set_marker(marker).send();
    let versions =
        aws.read_pages("iam:ListPolicyVersions", page, |page| (page.versions, page.marker)).await?;
    let others = versions.into_iter().filter(|version| !version.is_default_version);
    let mut others: Vec<String> = others.filter_map(|version| version.version_id).collect();
    // By length first, so that v10 is newer than v9.
    others.sort_by_key(|id| (id.len(), id.clone()));
    for version in others.iter().rev().skip(spare) {
        let call = aws.iam.delete_policy_version().policy_arn(arn).version_id(version);
        aws.write("iam:DeletePolicyVersion", call.send()).await.or_missing(MISSING)?;
    }
    Ok(others.len() > spare)
}

/// Whoever has the policy attached, or as a boundary.
async fn users(aws: &Aws, arn: &str) -> Result<Vec<String>, Failure> {
    let page = |marker| aws.iam.list_entities_for_policy().policy_arn(arn).set_marker(marker).send();
    aws.read_pages("iam:ListEntitiesForPolicy", page, |page| {
        let roles = page.policy_roles().iter().map(|role| ("role", role.role_name()));
        let users = page.policy_users().iter().map(|user| ("user", user.user_name()));
        let groups = page.policy_groups().iter().map(|group| ("group", group.group_name()));
        let all = roles.chain(users).chain(groups);
        (Some(all.map(|(sort, name)| format!("{sort} {}", name.unwrap_or_default())).collect()), page.marker)
    })
    .await
}
