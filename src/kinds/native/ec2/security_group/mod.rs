//! A firewall for the network interfaces in a VPC.

mod calls;
mod edit;
mod grant;
mod rule;

use aws_sdk_ec2::types::{self as sdk, ResourceType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::{
    calls::{Direction, GroupRules},
    rule::Rule,
};
use super::{blockers, common, describe};
use crate::{
    api::{AppliedByPath, Ref},
    aws::{Aws, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Emit, Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Failure, Fields, diff::fields::top_level},
};

const DEFAULT_DESCRIPTION: &str = "Managed by Stayput";

pub struct SecurityGroup;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecurityGroupSpec {
    /// The name in AWS, unique within the VPC. Default: the object's name and a short hash. Fixed.
    #[schemars(length(min = 1, max = 255), extend("x-kubernetes-validations" = [{
        "rule": "!self.startsWith('sg-')",
        "message": "AWS does not allow a name that starts with sg-",
    }]))]
    name: Option<String>,
    /// What the group is for. Default: "Managed by Stayput". Fixed.
    #[schemars(length(min = 1, max = 255))]
    description: Option<String>,
    /// The VPC that the group belongs to. Fixed.
    vpc: Ref,
    /// The traffic to let in. Any other inbound rule is removed. Left out, inbound rules are not managed.
    #[schemars(length(max = 200))]
    ingress: Option<Vec<Rule>>,
    /// The traffic to let out. Any other outbound rule is removed. Left out, AWS's rule that allows everything stays.
    #[schemars(length(max = 200))]
    egress: Option<Vec<Rule>>,
}

impl Kind for SecurityGroup {
    type Spec = SecurityGroupSpec;

    const INFO: KindInfo = KindInfo {
        name: "SecurityGroup",
        plural: "securitygroups",
        description: "A firewall for the network interfaces in a VPC.",
    };

    const CAPABILITIES: Capabilities = Capabilities {
        named: true,
        reserved_prefixes: &["sg-"],
        shares: &["ingress", "egress"],
        ..Capabilities::LISTED_WHOLE
    };

    const EVENTS: Events = Events::of("ec2", &["*SecurityGroup*"], &["groupId"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeSecurityGroups", "ec2:DescribeNetworkInterfaces"],
        write: &[
            "ec2:CreateSecurityGroup",
            "ec2:AuthorizeSecurityGroupIngress",
            "ec2:AuthorizeSecurityGroupEgress",
            "ec2:RevokeSecurityGroupIngress",
            "ec2:RevokeSecurityGroupEgress",
            "ec2:UpdateSecurityGroupRuleDescriptionsIngress",
            "ec2:UpdateSecurityGroupRuleDescriptionsEgress",
            "ec2:DeleteSecurityGroup",
            "ec2:CreateTags",
            "ec2:DeleteTags",
        ],
    };

    fn fields(spec: &SecurityGroupSpec, fields: &mut Fields) {
        fields.set("name", &spec.name).fixed();
        fields.set("description", &spec.description).fixed();
        fields.reference("vpc", &spec.vpc).fixed();
        rule::lay_out("ingress", spec.ingress.as_deref(), fields);
        rule::lay_out("egress", spec.egress.as_deref(), fields);
    }

    fn initial(_: &AppliedByPath) -> Value {
        json!({"ingress": [], "egress": [{"protocol": "all", "cidrBlocks": ["0.0.0.0/0"]}]})
    }

    fn ref_slots(spec: &mut SecurityGroupSpec) -> Vec<RefSlot<'_>> {
        let rules = spec.ingress.iter_mut().chain(&mut spec.egress).flatten();
        let peers = rules.flat_map(Rule::peer_groups).map(|peer| RefSlot::afterwards(Self::INFO.name, peer));
        std::iter::once(RefSlot::at_create("Vpc", &mut spec.vpc)).chain(peers).collect()
    }

    /// In another VPC, rules that name groups stay behind, so a list that the spec gives is the better one.
    fn portable(group: &mut Resource<SecurityGroupSpec>, wanted: &SecurityGroupSpec) -> Vec<&'static str> {
        if group.spec.vpc.as_str() == wanted.vpc.as_str() {
            return vec!["ingress", "egress"];
        }
        for rules in [&mut group.spec.ingress, &mut group.spec.egress].into_iter().flatten() {
            rules.retain_mut(|rule| rule.peer_groups().is_empty());
        }
        let lists = [("ingress", &wanted.ingress), ("egress", &wanted.egress)];
        lists.into_iter().filter(|(_, rules)| rules.is_none()).map(|(name, _)| name).collect()
    }

    fn for_import(group: &mut Resource<SecurityGroupSpec>) -> LeftOut {
        match group.meta.name.as_deref() {
            Some("default") => Err("it is the VPC's default group, which comes and goes with it"),
            _ => Ok(Vec::new()),
        }
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, SecurityGroupSpec>) -> Result<(), Failure> {
        let filters = common::filters(query, "group-id");
        describe::each::security_groups(aws, filters, |group| emit(resource(aws, &group)?)).await
    }

    async fn create(aws: &Aws, create: Create<'_, SecurityGroupSpec>) -> Result<String, Failure> {
        let call = aws
            .ec2
            .create_security_group()
            .group_name(create.name)
            .description(create.spec.description.as_deref().unwrap_or(DEFAULT_DESCRIPTION))
            .vpc_id(create.spec.vpc.as_str())
            .tag_specifications(common::tag_specification(ResourceType::SecurityGroup, create.tags));
        required(aws.write("ec2:CreateSecurityGroup", call.send()).await?.group_id, "the group's ID")
    }

    async fn update(aws: &Aws, update: Update<'_, SecurityGroupSpec>) -> Result<(), Failure> {
        let mut outcome = Ok(());
        for (list, direction) in [("ingress", Direction::Ingress), ("egress", Direction::Egress)] {
            let changes: Vec<_> =
                update.changes.iter().filter(|change| top_level(&change.path) == list).collect();
            let rules = GroupRules { aws, group_id: update.id(), direction };
            outcome = outcome.and(edit::apply(&rules, &changes).await);
        }
        outcome
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&SecurityGroupSpec>) -> Result<(), Failure> {
        let call = aws.ec2.delete_security_group().group_id(id);
        let outcome = aws.write("ec2:DeleteSecurityGroup", call.send()).await;
        blockers::explain(outcome, blockers::of_security_group(aws, id)).await
    }
}

fn resource(aws: &Aws, group: &sdk::SecurityGroup) -> Result<Resource<SecurityGroupSpec>, Failure> {
    let mut found = common::found_in(
        aws,
        group.owner_id(),
        &ResourceType::SecurityGroup,
        group.group_id(),
        group.tags(),
    )?;
    found.name = group.group_name.clone();
    let spec = SecurityGroupSpec {
        name: group.group_name.clone(),
        description: group.description.clone(),
        vpc: Ref::to_id(group.vpc_id().unwrap_or_default()),
        ingress: Some(rule::from_sdk(group.ip_permissions())?),
        egress: Some(rule::from_sdk(group.ip_permissions_egress())?),
    };
    Ok(Resource::new(found, spec))
}
