//! An IAM role, with its policies.

mod policies;
mod rights;
mod spec;

use std::collections::BTreeMap;

use aws_sdk_iam::types as sdk;
use serde_json::{Value, json};

use self::spec::{ATTACHED, BOUNDARY, INLINE, IamRoleSpec, RIGHTS, TRUST};
use super::common::{self, CONFLICT, MISSING, PAGE_SIZE};
use crate::{
    api::{AppliedByPath, Arn},
    aws::{Aws, OrMissing, Policy, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::{
            in_use::require_unused,
            kind::{Emit, Kind, KindInfo, LeftOut, Listing, Query, TagEdit},
        },
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, Fields, diff::fields::top_level},
};

pub struct IamRole;

impl Kind for IamRole {
    type Spec = IamRoleSpec;

    const INFO: KindInfo =
        KindInfo { name: "IamRole", plural: "iamroles", description: "An IAM role, with its policies." };

    const CAPABILITIES: Capabilities = Capabilities {
        dismantles: &[INLINE, ATTACHED],
        access_fields: &[TRUST, BOUNDARY, INLINE, ATTACHED],
        reads_access_at_once: true,
        ..common::CAPABILITIES
    };

    const LISTING: Listing = Listing::ByName;

    const OUTPUTS: &'static [(&'static str, &'static str)] =
        &[("uniqueId", "IAM's own ID for it, which a later namesake does not share.")];

    const EVENTS: Events = Events::of(
        "iam",
        &["*Role", "*RolePolicy", "*RoleDescription", "*RolePermissionsBoundary"],
        &["roleName"],
    );

    const PERMISSIONS: Permissions = Permissions {
        read: &[
            "iam:ListRoles",
            "iam:GetAccountAuthorizationDetails",
            "iam:GetRole",
            "iam:ListRolePolicies",
            "iam:GetRolePolicy",
            "iam:ListAttachedRolePolicies",
            "iam:ListInstanceProfilesForRole",
            "iam:GetPolicy",
            "iam:GetPolicyVersion",
        ],
        write: &[
            "iam:CreateRole",
            "iam:TagRole",
            "iam:UntagRole",
            "iam:UpdateRole",
            "iam:UpdateAssumeRolePolicy",
            "iam:PutRolePermissionsBoundary",
            "iam:DeleteRolePermissionsBoundary",
            "iam:PutRolePolicy",
            "iam:DeleteRolePolicy",
            "iam:AttachRolePolicy",
            "iam:DetachRolePolicy",
            "iam:DeleteRole",
        ],
    };

    const ARNS_AT_CREATE: &'static [&'static str] = &[TRUST, BOUNDARY];

    fn fields(spec: &IamRoleSpec, fields: &mut Fields) {
        spec.lay_out(fields);
    }

    fn initial(_: &AppliedByPath) -> Value {
        json!({ATTACHED: []})
    }

    fn apply_boundary(spec: &mut IamRoleSpec, boundary_arn: &str) {
        spec.permissions_boundary = Some(Arn::Text(boundary_arn.to_owned()));
        spec.boundary_is_imposed = true;
    }

    fn check(spec: &IamRoleSpec) -> Result<(), String> {
        spec.check()
    }

    fn portable(role: &mut Resource<IamRoleSpec>, _: &IamRoleSpec) -> Vec<&'static str> {
        role.spec.description.take_if(|text| text.is_empty());
        vec![BOUNDARY, ATTACHED, INLINE, "description", "maxSessionDuration"]
    }

    fn for_import(role: &mut Resource<IamRoleSpec>) -> LeftOut {
        match role.spec.path.as_deref().and_then(|path| path.split('/').nth(1)) {
            Some("aws-service-role" | "aws-reserved") => Err("only AWS may change it"),
            _ => Ok(Vec::new()),
        }
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, IamRoleSpec>) -> Result<(), Failure> {
        for name in common::names_in(query)? {
            let answer = aws.read("iam:GetRole", aws.iam.get_role().role_name(name).send()).await;
            if let Some(answer) = answer.or_missing(MISSING)? {
                emit(resource(name, required(answer.role, "Role")?)?)?;
            }
        }
        Ok(())
    }

    async fn names(aws: &Aws) -> Result<Vec<String>, Failure> {
        let page = |marker| aws.iam.list_roles().max_items(PAGE_SIZE).set_marker(marker).send();
        let roles = aws.read_pages("iam:ListRoles", page, |page| (Some(page.roles), page.marker)).await?;
        Ok(roles.into_iter().map(|role| role.role_name).collect())
    }

    async fn inspect(
        aws: &Aws,
        role: &mut Resource<IamRoleSpec>,
        wanted: Option<&IamRoleSpec>,
    ) -> Result<(), Failure> {
        // Even for a spec without any, since one may have been added by hand.
        role.spec.inline_policies = Some(policies::read_inline(aws, &role.meta.id, wanted).await?);
        if wanted.is_none_or(|wanted| wanted.managed_policy_arns.is_some()) {
            let arns = policies::attached(aws, &role.meta.id).await?;
            role.spec.managed_policy_arns = Some(arns.into_iter().map(Arn::Text).collect());
        }
        Ok(())
    }

    async fn read_access(
        aws: &Aws,
        wanted: BTreeMap<String, IamRoleSpec>,
    ) -> Result<BTreeMap<String, IamRoleSpec>, Failure> {
        policies::read_all(aws, wanted).await
    }

    async fn create(aws: &Aws, create: Create<'_, IamRoleSpec>) -> Result<String, Failure> {
        let spec = create.spec;
        let call = aws
            .iam
            .create_role()
            .role_name(create.name)
            .set_path(spec.path.clone())
            .set_description(spec.description.clone())
            .assume_role_policy_document(spec.assume_role_policy_document.to_json())
            .set_max_session_duration(spec.max_session_duration)
            .set_permissions_boundary(spec.boundary().map(str::to_owned))
            .set_tags(common::sdk_tags(create.tags)?);
        aws.write("iam:CreateRole", call.send())
            .await
            .map_err(|failure| spec.assume_role_policy_document.explain_refusal(failure))?;
        Ok(create.name.to_owned())
    }

    fn batch(path: &str) -> &str {
        match top_level(path) {
            ATTACHED | BOUNDARY | INLINE | TRUST => RIGHTS,
            "maxSessionDuration" => "description",
            field => field,
        }
    }

    fn is_carried_along(path: &str) -> bool {
        Self::batch(path) == "description"
    }

    async fn update(aws: &Aws, update: Update<'_, IamRoleSpec>) -> Result<(), Failure> {
        if update.touches("description") || update.touches("maxSessionDuration") {
            return update_details(aws, &update).await;
        }
        rights::update(aws, &update).await
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        let set = || async {
            let call = aws.iam.tag_role().role_name(id).set_tags(common::sdk_tags(&edit.set)?);
            aws.write("iam:TagRole", call.send()).await.map(drop)
        };
        let remove = || async {
            let call = aws.iam.untag_role().role_name(id).set_tag_keys(Some(edit.remove.clone()));
            aws.write("iam:UntagRole", call.send()).await.map(drop)
        };
        edit.apply(set, remove).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&IamRoleSpec>) -> Result<(), Failure> {
        require_unused(&format!("role {id} is still in instance profile"), &profiles(aws, id).await?)?;
        let delete = || aws.write("iam:DeleteRole", aws.iam.delete_role().role_name(id).send());
        // Tried first, so that a role that may not be deleted keeps its policies.
        match delete().await {
            Err(failure) if failure.has_code(CONFLICT) && rights::strip(aws, id).await? => {
                delete().await.map(drop).map_err(|failure| failure.after_disruption(true))
            }
            outcome => outcome.map(drop),
        }
    }
}

fn resource(name: &str, role: sdk::Role) -> Result<Resource<IamRoleSpec>, Failure> {
    let found = common::found(name, &role.arn, &role.role_id, role.tags());
    let boundary = role.permissions_boundary.and_then(|boundary| boundary.permissions_boundary_arn);
    let spec = IamRoleSpec {
        name: Some(role.role_name),
        path: Some(role.path),
        description: Some(role.description.unwrap_or_default()),
        assume_role_policy_document: Policy::from_aws(role.assume_role_policy_document.as_deref())?,
        max_session_duration: role.max_session_duration,
        permissions_boundary: Some(Arn::Text(boundary.unwrap_or_default())),
        ..IamRoleSpec::default()
    };
    Ok(Resource::new(found, spec))
}

/// What the call leaves out may be reset, so it carries both values.
async fn update_details(aws: &Aws, update: &Update<'_, IamRoleSpec>) -> Result<(), Failure> {
    let (wanted, present) = (update.wanted, &update.present.spec);
    let description = wanted.description.as_ref().filter(|_| update.touches("description"));
    let duration = wanted.max_session_duration.filter(|_| update.touches("maxSessionDuration"));
    let call = aws
        .iam
        .update_role()
        .role_name(update.id())
        .set_description(description.or(present.description.as_ref()).cloned())
        .set_max_session_duration(duration.or(present.max_session_duration));
    aws.write("iam:UpdateRole", call.send()).await.map(drop)
}

async fn profiles(aws: &Aws, role: &str) -> Result<Vec<String>, Failure> {
    let page = |marker| aws.iam.list_instance_profiles_for_role().role_name(role).set_marker(marker).send();
    let profiles = aws.read_pages("iam:ListInstanceProfilesForRole", page, |page| {
        (Some(page.instance_profiles), page.marker)
    });
    Ok(profiles.await?.into_iter().map(|profile| profile.instance_profile_name).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_accounts_boundary_overrides_the_spec_and_cannot_be_ignored() {
        let mut spec =
            IamRoleSpec { permissions_boundary: Some(Arn::Text(String::new())), ..Default::default() };
        IamRole::apply_boundary(&mut spec, "arn:limit");
        let spec: IamRoleSpec = serde_json::from_value(json!(spec)).unwrap();
        let mut fields = Fields::default();
        IamRole::fields(&spec, &mut fields);
        assert_eq!(spec.boundary(), Some("arn:limit"));
        assert!(fields.values[BOUNDARY].imposed);
    }
}
