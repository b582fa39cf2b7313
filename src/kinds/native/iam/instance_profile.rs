//! What hands a role to EC2 instances.

use std::collections::BTreeSet;

use aws_config::Region;
use aws_sdk_ec2::types::IamInstanceProfileAssociationState as State;
use aws_sdk_iam::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    common::{self, CONFLICT, MISSING, NAME_PATTERN, PAGE_SIZE, PATH_PATTERN},
    role::IamRole,
};
use crate::{
    api::Ref,
    aws::{Aws, OrMissing, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::{
            in_use::require_unused,
            kind::{Emit, Kind, KindInfo, Listing, Query, RefSlot, TagEdit},
        },
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Change, Failure, Fields},
};

const LIST_USERS: &str = "ec2:DescribeIamInstanceProfileAssociations";
const ROLE: &str = "role";

pub struct InstanceProfile;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InstanceProfileSpec {
    /// The name in AWS. Default: the object's name and a short hash. Fixed.
    #[schemars(length(min = 1, max = 128), pattern(NAME_PATTERN))]
    name: Option<String>,
    /// The path in its ARN, with a slash at each end. Default: /. Fixed.
    #[schemars(length(max = 512), pattern(PATH_PATTERN))]
    path: Option<String>,
    /// The IamRole that instances get. Its ID is the role's name in AWS.
    role: Option<Ref>,
}

impl Kind for InstanceProfile {
    type Spec = InstanceProfileSpec;

    const INFO: KindInfo = KindInfo {
        name: "InstanceProfile",
        plural: "instanceprofiles",
        description: "An IAM instance profile, which hands a role to EC2 instances.",
    };

    const CAPABILITIES: Capabilities = Capabilities { dismantles: &[ROLE], ..common::CAPABILITIES };

    const LISTING: Listing = Listing::ByName;

    const OUTPUTS: &'static [(&'static str, &'static str)] =
        &[("uniqueId", "IAM's own ID for it, which a later namesake does not share.")];

    const EVENTS: Events = Events::of("iam", &["*InstanceProfile"], &["instanceProfileName"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["iam:ListInstanceProfiles", "iam:GetInstanceProfile", "iam:GetRole", LIST_USERS],
        write: &[
            "iam:CreateInstanceProfile",
            "iam:TagInstanceProfile",
            "iam:UntagInstanceProfile",
            "iam:AddRoleToInstanceProfile",
            "iam:PassRole",
            "iam:RemoveRoleFromInstanceProfile",
            "iam:DeleteInstanceProfile",
        ],
    };

    fn fields(spec: &InstanceProfileSpec, fields: &mut Fields) {
        fields.set("name", &spec.name).fixed();
        fields.set("path", &spec.path).fixed();
        if let Some(role) = &spec.role {
            fields.reference(ROLE, role).grants(true).rolled_back_with(ROLE);
        }
    }

    /// The create call takes no role, but IAM will not delete a role before its profile.
    fn ref_slots(spec: &mut InstanceProfileSpec) -> Vec<RefSlot<'_>> {
        spec.role.iter_mut().map(|role| RefSlot::at_create(IamRole::INFO.name, role)).collect()
    }

    fn portable(_: &mut Resource<InstanceProfileSpec>, _: &InstanceProfileSpec) -> Vec<&'static str> {
        vec![ROLE]
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, InstanceProfileSpec>) -> Result<(), Failure> {
        for name in common::names_in(query)? {
            let Some(profile) = get(aws, name).await.or_missing(MISSING)? else { continue };
            let found = common::found(name, &profile.arn, &profile.instance_profile_id, profile.tags());
            let spec = InstanceProfileSpec {
                role: profile.roles.first().map(|role| Ref::to_id(&role.role_name)),
                name: Some(profile.instance_profile_name),
                path: Some(profile.path),
            };
            emit(Resource::new(found, spec))?;
        }
        Ok(())
    }

    async fn names(aws: &Aws) -> Result<Vec<String>, Failure> {
        let page = |marker| aws.iam.list_instance_profiles().max_items(PAGE_SIZE).set_marker(marker).send();
        let profiles = aws
            .read_pages("iam:ListInstanceProfiles", page, |page| (Some(page.instance_profiles), page.marker));
        Ok(profiles.await?.into_iter().map(|profile| profile.instance_profile_name).collect())
    }

    async fn inspect(
        _: &Aws,
        profile: &mut Resource<InstanceProfileSpec>,
        wanted: Option<&InstanceProfileSpec>,
    ) -> Result<(), Failure> {
        let wanted = wanted.and_then(|wanted| wanted.role.as_ref()?.id.as_ref());
        if let (Some(present), Some(wanted)) = (&mut profile.spec.role, wanted)
            && present.as_str().eq_ignore_ascii_case(wanted)
        {
            *present = Ref::to_id(wanted);
        }
        Ok(())
    }

    async fn create(aws: &Aws, create: Create<'_, InstanceProfileSpec>) -> Result<String, Failure> {
        let call = aws
            .iam
            .create_instance_profile()
            .instance_profile_name(create.name)
            .set_path(create.spec.path.clone())
            .set_tags(common::sdk_tags(create.tags)?);
        aws.write("iam:CreateInstanceProfile", call.send()).await?;
        Ok(create.name.to_owned())
    }

    async fn update(aws: &Aws, update: Update<'_, InstanceProfileSpec>) -> Result<(), Failure> {
        let Some(role) = update.change(ROLE).and_then(Change::text) else { return Ok(()) };
        let add = || {
            let call =
                aws.iam.add_role_to_instance_profile().instance_profile_name(update.id()).role_name(role);
            aws.write("iam:AddRoleToInstanceProfile", call.send())
        };
        // A profile holds one role. IAM says so only if the caller may pass the new one.
        match (add().await, &update.present.spec.role) {
            (Err(failure), Some(old)) if failure.has_code("LimitExceeded") => {
                aws.read("iam:GetRole", aws.iam.get_role().role_name(role).send()).await?;
                remove_role(aws, update.id(), old.as_str()).await?;
                add().await.map(drop).map_err(|failure| failure.after_disruption(true))
            }
            (outcome, _) => outcome.map(drop),
        }
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        let set = || async {
            let call = aws
                .iam
                .tag_instance_profile()
                .instance_profile_name(id)
                .set_tags(common::sdk_tags(&edit.set)?);
            aws.write("iam:TagInstanceProfile", call.send()).await.map(drop)
        };
        let remove = || async {
            let call = aws.iam.untag_instance_profile().instance_profile_name(id);
            aws.write("iam:UntagInstanceProfile", call.set_tag_keys(Some(edit.remove.clone())).send())
                .await
                .map(drop)
        };
        edit.apply(set, remove).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&InstanceProfileSpec>) -> Result<(), Failure> {
        let profile = get(aws, id).await?;
        // IAM would delete it, and leave those instances without credentials.
        require_unused(&format!("instance profile {id} is still used by"), &instances(aws, &profile).await?)?;
        let delete = || {
            aws.write(
                "iam:DeleteInstanceProfile",
                aws.iam.delete_instance_profile().instance_profile_name(id).send(),
            )
        };
        // Tried first, so that a profile that may not be deleted keeps its role.
        match (delete().await, profile.roles.first()) {
            (Err(failure), Some(role)) if failure.has_code(CONFLICT) => {
                remove_role(aws, id, &role.role_name).await?;
                delete().await.map(drop).map_err(|failure| failure.after_disruption(true))
            }
            (outcome, _) => outcome.map(drop),
        }
    }
}

/// The instances that have this profile, in the object's region and the one where its role was last used.
async fn instances(aws: &Aws, profile: &sdk::InstanceProfile) -> Result<Vec<String>, Failure> {
    let mut regions = BTreeSet::from([aws.region().to_owned()]);
    for role in &profile.roles {
        let answer = aws.read("iam:GetRole", aws.iam.get_role().role_name(&role.role_name).send()).await;
        regions.extend(answer.or_missing(MISSING)?.and_then(|answer| answer.role?.role_last_used?.region));
    }
    let mut users = Vec::new();
    for region in regions {
        let page = |token| {
            let config = aws_sdk_ec2::Config::builder().region(Region::new(region.clone()));
            let call = aws.ec2.describe_iam_instance_profile_associations().max_results(PAGE_SIZE);
            call.set_next_token(token).customize().config_override(config).send()
        };
        let listed = aws
            .read_pages(LIST_USERS, page, |page| (page.iam_instance_profile_associations, page.next_token));
        let live = listed.await?.into_iter().filter(|it| {
            it.iam_instance_profile().and_then(|held| held.arn()) == Some(&profile.arn)
                && matches!(it.state(), Some(State::Associated | State::Associating))
        });
        users.extend(live.filter_map(|association| association.instance_id));
    }
    Ok(users)
}

async fn get(aws: &Aws, name: &str) -> Result<sdk::InstanceProfile, Failure> {
    let call = aws.iam.get_instance_profile().instance_profile_name(name);
    required(aws.read("iam:GetInstanceProfile", call.send()).await?.instance_profile, "InstanceProfile")
}

async fn remove_role(aws: &Aws, profile: &str, role: &str) -> Result<(), Failure> {
    let call = aws.iam.remove_role_from_instance_profile().instance_profile_name(profile).role_name(role);
    aws.write("iam:RemoveRoleFromInstanceProfile", call.send()).await.or_missing(MISSING).map(drop)
}
