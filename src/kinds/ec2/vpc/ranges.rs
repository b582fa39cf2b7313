//! The address ranges of a VPC, beyond its primary one.

use aws_sdk_ec2::types::{self as sdk, VpcCidrBlockState, VpcCidrBlockStateCode as State};

use crate::{
    aws::{Aws, required},
    kinds::ec2::describe::{self, with},
    plan::Failure,
};

pub struct Range<'a> {
    pub cidr: &'a str,
    association_id: Option<&'a str>,
    pub is_usable: bool,
}

impl<'a> Range<'a> {
    /// AWS goes on listing a range that failed or was given up.
    fn held(
        cidr: Option<&'a str>,
        association_id: Option<&'a str>,
        state: Option<&VpcCidrBlockState>,
    ) -> Option<Self> {
        let is_usable = match state?.state()? {
            State::Associated => true,
            State::Associating => false,
            _ => return None,
        };
        Some(Self { cidr: cidr.unwrap_or_default(), association_id, is_usable })
    }
}

pub fn secondary(vpc: &sdk::Vpc) -> impl Iterator<Item = Range<'_>> {
    let blocks =
        vpc.cidr_block_association_set().iter().filter(|block| block.cidr_block() != vpc.cidr_block());
    blocks
        .filter_map(|block| Range::held(block.cidr_block(), block.association_id(), block.cidr_block_state()))
}

/// Ranges from the account's own pools are not among these.
pub fn amazon_ipv6(vpc: &sdk::Vpc) -> impl Iterator<Item = Range<'_>> {
    let blocks =
        vpc.ipv6_cidr_block_association_set().iter().filter(|block| block.ipv6_pool() == Some("Amazon"));
    blocks.filter_map(|block| {
        Range::held(block.ipv6_cidr_block(), block.association_id(), block.ipv6_cidr_block_state())
    })
}

pub async fn read(aws: &Aws, vpc_id: &str) -> Result<Option<sdk::Vpc>, Failure> {
    Ok(describe::vpcs(aws, with("vpc-id", vpc_id))
        .await?
        .into_iter()
        .find(|vpc| vpc.vpc_id() == Some(vpc_id)))
}

/// Removals go first, as a new range may overlap an old one. One that fails holds up no other.
pub async fn change_secondary(aws: &Aws, vpc_id: &str, add: &[&str], remove: &[&str]) -> Result<(), Failure> {
    let vpc = required(read(aws, vpc_id).await?, "the VPC")?;
    let held: Vec<_> = secondary(&vpc).collect();
    let mut outcome = Ok(());
    for range in held.iter().filter(|range| remove.contains(&range.cidr)) {
        outcome = outcome.and(disassociate(aws, range).await);
    }
    for &cidr in add.iter().filter(|&&cidr| held.iter().all(|range| range.cidr != cidr)) {
        let call = aws.ec2.associate_vpc_cidr_block().vpc_id(vpc_id).cidr_block(cidr);
        outcome = outcome.and(aws.write("ec2:AssociateVpcCidrBlock", call.send()).await.map(drop));
    }
    outcome
}

pub async fn change_amazon_ipv6(aws: &Aws, vpc_id: &str, is_wanted: bool) -> Result<(), Failure> {
    let vpc = required(read(aws, vpc_id).await?, "the VPC")?;
    let held: Vec<_> = amazon_ipv6(&vpc).collect();
    if !is_wanted {
        for range in &held {
            disassociate(aws, range).await?;
        }
    } else if held.is_empty() {
        let call = aws.ec2.associate_vpc_cidr_block().vpc_id(vpc_id).amazon_provided_ipv6_cidr_block(true);
        aws.write("ec2:AssociateVpcCidrBlock", call.send()).await?;
    }
    Ok(())
}

async fn disassociate(aws: &Aws, range: &Range<'_>) -> Result<(), Failure> {
    let id = required(range.association_id, "a range's association ID")?;
    let call = aws.ec2.disassociate_vpc_cidr_block().association_id(id);
    aws.write("ec2:DisassociateVpcCidrBlock", call.send()).await.map(drop)
}
