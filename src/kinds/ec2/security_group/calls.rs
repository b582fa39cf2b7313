//! The EC2 calls that change a group's rules.

use aws_sdk_ec2::types::{IpPermission, IpRange, Ipv6Range, PrefixListId, UserIdGroupPair};

use super::{
    edit::{NO_SUCH_RULE, Rules, Verb},
    grant::{Grant, Peer},
};
use crate::{
    aws::Aws,
    plan::{Failure, FailureClass},
};

#[derive(Clone, Copy)]
pub enum Direction {
    Ingress,
    Egress,
}

pub struct GroupRules<'a> {
    pub aws: &'a Aws,
    pub group_id: &'a str,
    pub direction: Direction,
}

impl Rules for GroupRules<'_> {
    async fn send(&self, verb: Verb, grants: &[Grant]) -> Result<(), Failure> {
        // The six calls take the same parameters, but share no type.
        macro_rules! send {
            ($action:literal, $call:ident) => {{
                let permissions = grants.iter().map(permission).collect();
                let call = self.aws.ec2.$call().group_id(self.group_id).set_ip_permissions(Some(permissions));
                self.aws.write($action, call.send()).await?
            }};
        }
        match (verb, self.direction) {
            (Verb::Add, Direction::Ingress) => {
                send!("ec2:AuthorizeSecurityGroupIngress", authorize_security_group_ingress);
            }
            (Verb::Add, Direction::Egress) => {
                send!("ec2:AuthorizeSecurityGroupEgress", authorize_security_group_egress);
            }
            (Verb::Reword, Direction::Ingress) => {
                send!(
                    "ec2:UpdateSecurityGroupRuleDescriptionsIngress",
                    update_security_group_rule_descriptions_ingress
                );
            }
            (Verb::Reword, Direction::Egress) => {
                send!(
                    "ec2:UpdateSecurityGroupRuleDescriptionsEgress",
                    update_security_group_rule_descriptions_egress
                );
            }
            (Verb::Revoke, Direction::Ingress) => {
                let answer = send!("ec2:RevokeSecurityGroupIngress", revoke_security_group_ingress);
                all_matched(answer.unknown_ip_permissions())?;
            }
            (Verb::Revoke, Direction::Egress) => {
                let answer = send!("ec2:RevokeSecurityGroupEgress", revoke_security_group_egress);
                all_matched(answer.unknown_ip_permissions())?;
            }
        }
        Ok(())
    }
}

/// In a default VPC, AWS answers a revoke that matches nothing with success.
fn all_matched(unknown: &[IpPermission]) -> Result<(), Failure> {
    if unknown.is_empty() {
        return Ok(());
    }
    let failure = Failure::new(FailureClass::NotFound, "AWS did not find a rule that was to be revoked");
    Err(Failure { code: Some(NO_SUCH_RULE.to_owned()), ..failure })
}

pub fn permission(grant: &Grant) -> IpPermission {
    let description = Some(grant.description.clone()).filter(|text| !text.is_empty());
    let (from, to) = grant.ports.unwrap_or((-1, -1));
    let permission =
        IpPermission::builder().ip_protocol(grant.protocol.api_name()).from_port(from).to_port(to);
    match &grant.peer {
        Peer::Ipv4(cidr) => {
            permission.ip_ranges(IpRange::builder().cidr_ip(*cidr).set_description(description).build())
        }
        Peer::Ipv6(cidr) => {
            permission.ipv6_ranges(Ipv6Range::builder().cidr_ipv6(*cidr).set_description(description).build())
        }
        Peer::PrefixList(id) => permission
            .prefix_list_ids(PrefixListId::builder().prefix_list_id(id).set_description(description).build()),
        Peer::Group(group) => permission.user_id_group_pairs(
            UserIdGroupPair::builder().group_id(group.as_str()).set_description(description).build(),
        ),
    }
    .build()
}
