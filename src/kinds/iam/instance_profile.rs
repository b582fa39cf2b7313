//! What hands a role to EC2 instances.

use aws_sdk_iam::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    IamRole,
    common::{self, MISSING, NAME_PATTERN, PAGE_SIZE, PATH_PATTERN},
};
use crate::{
    api::Ref,
    aws::{Aws, OrMissing, required},
    kinds::{Create, Events, Kind, Link, Listing, Permissions, Query, Resource, TagEdit, Update},
    plan::{Failure, Fields, KindInfo},
};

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

    const INFO: KindInfo = common::info(
        "InstanceProfile",
        "instanceprofiles",
        "An IAM instance profile, which hands a role to EC2 instances.",
    );

    const LISTING: Listing = Listing::ByName;

    const EVENTS: Events = Events::of("iam", &["*InstanceProfile"], &["instanceProfileName"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["iam:ListInstanceProfiles", "iam:GetInstanceProfile", "iam:GetRole"],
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
            fields.reference("role", role);
        }
    }

    /// The create call takes no role, but IAM will not delete a role before its profile.
    fn links(spec: &mut InstanceProfileSpec) -> Vec<Link<'_>> {
        spec.role.iter_mut().map(|role| Link::at_create(IamRole::INFO.name, role)).collect()
    }

    async fn list(aws: &Aws, query: Query<'_>) -> Result<Vec<Resource<InstanceProfileSpec>>, Failure> {
        let mut profiles = Vec::new();
        for name in common::names_in(query)? {
            let Some(profile) = get(aws, name).await.or_missing(MISSING)? else { continue };
            let found = common::found(name, &profile.arn, &profile.instance_profile_id, profile.tags());
            let spec = InstanceProfileSpec {
                role: profile.roles.first().map(|role| Ref::to_id(&role.role_name)),
                name: Some(profile.instance_profile_name),
                path: Some(profile.path),
            };
            profiles.push(Resource::new(found, spec));
        }
        Ok(profiles)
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
        let Some(role) = update.wanted.role.as_ref().map(Ref::as_str) else { return Ok(()) };
        // A profile holds one role, so the old one has to go first; a typing error must not cost it.
        if let Some(old) = &update.present.spec.role {
            aws.read("iam:GetRole", aws.iam.get_role().role_name(role).send()).await?;
            remove_role(aws, update.id(), old.as_str()).await?;
        }
        let call = aws.iam.add_role_to_instance_profile().instance_profile_name(update.id()).role_name(role);
        aws.write("iam:AddRoleToInstanceProfile", call.send()).await.map(drop)
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        let untag = aws.iam.untag_instance_profile().instance_profile_name(id);
        let tag = aws.iam.tag_instance_profile().instance_profile_name(id);
        common::edit_tags(
            edit,
            |keys| aws.write("iam:UntagInstanceProfile", untag.set_tag_keys(keys).send()),
            |tags| aws.write("iam:TagInstanceProfile", tag.set_tags(tags).send()),
        )
        .await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&InstanceProfileSpec>) -> Result<(), Failure> {
        for role in get(aws, id).await?.roles {
            remove_role(aws, id, &role.role_name).await?;
        }
        let call = aws.iam.delete_instance_profile().instance_profile_name(id);
        aws.write("iam:DeleteInstanceProfile", call.send()).await.map(drop)
    }
}

async fn get(aws: &Aws, name: &str) -> Result<sdk::InstanceProfile, Failure> {
    let call = aws.iam.get_instance_profile().instance_profile_name(name);
    required(aws.read("iam:GetInstanceProfile", call.send()).await?.instance_profile, "InstanceProfile")
}

async fn remove_role(aws: &Aws, profile: &str, role: &str) -> Result<(), Failure> {
    let call = aws.iam.remove_role_from_instance_profile().instance_profile_name(profile).role_name(role);
    aws.write("iam:RemoveRoleFromInstanceProfile", call.send()).await.or_missing(MISSING).map(drop)
}
