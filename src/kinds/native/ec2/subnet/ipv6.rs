//! A subnet's IPv6 range, given outright or by its place in the /56 that Amazon gave the VPC.

use aws_sdk_ec2::types::{self as sdk, SubnetCidrBlockStateCode as State, SubnetIpv6CidrBlockAssociation};
use ipnet::Ipv6Net;

use crate::{
    aws::{Aws, required},
    kinds::native::ec2::{
        describe::{self, with},
        vpc::ranges,
    },
    plan::{Failure, FailureClass},
};

/// The byte of an address that tells apart the /64s of a /56.
const INDEX_BYTE: usize = 7;

pub fn state(block: &SubnetIpv6CidrBlockAssociation) -> Option<&State> {
    block.ipv6_cidr_block_state()?.state()
}

/// AWS goes on listing a range that failed or was given up.
pub fn held(subnet: &sdk::Subnet) -> Option<&SubnetIpv6CidrBlockAssociation> {
    subnet.ipv6_cidr_block_association_set().iter().find(|block| {
        !matches!(
            state(block),
            Some(State::Disassociating | State::Disassociated | State::Failing | State::Failed)
        )
    })
}

pub fn index_of(cidr: &str) -> Option<u8> {
    let range = cidr.parse::<Ipv6Net>().ok().filter(|range| range.prefix_len() == 64)?;
    Some(range.network().octets()[INDEX_BYTE])
}

pub async fn at_index(aws: &Aws, vpc_id: &str, index: u8) -> Result<String, Failure> {
    let vpc = ranges::read(aws, vpc_id).await?;
    let usable = vpc.iter().flat_map(ranges::amazon_ipv6).filter(|range| range.is_usable);
    usable.map(|range| range.cidr).min().and_then(|cidr| nth(cidr, index)).ok_or_else(|| {
        // One apply may give the VPC its range and the subnet its index.
        let message =
            format!("ipv6CidrBlockIndex is waiting for {vpc_id} to have amazonProvidedIpv6CidrBlock");
        Failure::new(FailureClass::Busy, message)
    })
}

fn nth(vpc_range: &str, index: u8) -> Option<String> {
    let mut address = vpc_range.parse::<Ipv6Net>().ok()?.network().octets();
    address[INDEX_BYTE] = index;
    Some(Ipv6Net::new(address.into(), 64).ok()?.to_string())
}

/// A subnet has one range at most, so the old one has to go first. An empty `cidr` leaves none.
pub async fn change(aws: &Aws, subnet_id: &str, cidr: &str) -> Result<(), Failure> {
    let associate = || {
        let call = aws.ec2.associate_subnet_cidr_block().subnet_id(subnet_id).ipv6_cidr_block(cidr);
        async { aws.write("ec2:AssociateSubnetCidrBlock", call.send()).await.map(drop) }
    };
    let subnets = describe::subnets(aws, with("subnet-id", subnet_id)).await?;
    let old = held(required(subnets.first(), "the subnet")?);
    if old.and_then(|old| old.ipv6_cidr_block()).unwrap_or_default() == cidr {
        return Ok(());
    }
    let Some(old) = old else { return associate().await };
    let mut is_due = !cidr.is_empty();
    if is_due {
        // Tried first: AWS rejects it for the old range only once the caller is allowed to make it.
        match associate().await {
            Err(failure) if failure.class == FailureClass::Rejected => {}
            Err(failure) => return Err(failure),
            Ok(()) => is_due = false,
        }
    }
    let id = required(old.association_id(), "the range's association ID")?;
    let call = aws.ec2.disassociate_subnet_cidr_block().association_id(id);
    aws.write("ec2:DisassociateSubnetCidrBlock", call.send()).await?;
    if is_due { associate().await.map_err(|failure| failure.after_disruption(true)) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_picks_a_64_and_is_read_back_from_it() {
        assert_eq!(nth("2001:db8:0:ab00::/56", 255).unwrap(), "2001:db8:0:abff::/64");
        assert_eq!(index_of("2001:db8:0:abff::/64"), Some(255));
        assert_eq!(index_of("2001:db8:0:abf0::/60"), None);
        assert_eq!(index_of(""), None);
    }
}
