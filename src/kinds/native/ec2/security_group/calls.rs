//! The EC2 calls that change a group's rules.

use aws_sdk_ec2::types::{IpPermission, IpRange, Ipv6Range, PrefixListId, UserIdGroupPair};

use super::{
    edit::{NO_SUCH_RULE, Rules, Verb},
    grant::{Grant, Peer},
};
use crate::{
    aws::Aws,
    kinds::native::ec2::describe::{self, with},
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
        let outcome = self.call(verb, grants.iter().map(permission).collect()).await;
        let (Err(failure), [grant]) = (&outcome, grants) else { return outcome };
        if !failure.has_code(NO_SUCH_RULE) {
            return outcome;
        }
        match self.as_stored(grant).await? {
            Some(stored) => self.call(verb, vec![stored]).await,
            None => outcome,
        }
    }
}

impl GroupRules<'_> {
    /// The rule as AWS spells it, if that differs: an old rule may have host bits in its range.
    async fn as_stored(&self, grant: &Grant) -> Result<Option<IpPermission>, Failure> {
        let groups = describe::security_groups(self.aws, with("group-id", self.group_id)).await?;
        let stored = groups.iter().flat_map(|group| match self.direction {
            Direction::Ingress => group.ip_permissions(),
            Direction::Egress => group.ip_permissions_egress(),
        });
        let is_alike = |rule: &&IpPermission| {
            rule.ip_protocol().and_then(|protocol| protocol.parse().ok()) == Some(grant.protocol)
                && grant.protocol.ports(rule.from_port, rule.to_port) == grant.ports
        };
        let mut ranges = stored.filter(is_alike).flat_map(|rule| {
            let ipv4 = rule.ip_ranges().iter().filter_map(IpRange::cidr_ip);
            ipv4.chain(rule.ipv6_ranges().iter().filter_map(Ipv6Range::cidr_ipv6))
        });
        let ours = permission(grant);
        let respelt = ranges.find(|&range| Peer::parse(range) == grant.peer).map(|range| {
            let mut respelt = ours.clone();
            respelt.ip_ranges.iter_mut().flatten().for_each(|it| it.cidr_ip = Some(range.to_owned()));
            respelt.ipv6_ranges.iter_mut().flatten().for_each(|it| it.cidr_ipv6 = Some(range.to_owned()));
            respelt
        });
        Ok(respelt.filter(|respelt| *respelt != ours))
    }

    async fn call(&self, verb: Verb, permissions: Vec<IpPermission>) -> Result<(), Failure> {
        // The six calls take the same parameters, but share no type.
        macro_rules! send {
            ($action:literal, $call:ident) => {{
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
