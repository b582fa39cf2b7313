//! The paged listings that kinds read, of themselves and of each other.

use aws_sdk_ec2::types::{self as sdk, Filter};

use super::common::{self, PAGE_SIZE};
use crate::{
    aws::{Aws, OrMissing},
    kinds::native::kind::Query,
    plan::{Failure, FailureClass},
};

/// These calls work alike, but share no type.
macro_rules! listings {
    ($($items:ident: $item:ident = $action:literal, $call:ident.$set_filters:ident, $page_size:expr;)*) => {
        $(pub async fn $items(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<sdk::$item>, Failure> {
            let mut all = Vec::new();
            each::$items(aws, filters, |item| {
                all.push(item);
                Ok(())
            })
            .await?;
            Ok(all)
        })*

        /// The same listings, which hold one page at a time.
        pub mod each {
            use super::*;

            $(pub async fn $items(
                aws: &Aws,
                filters: Option<Vec<Filter>>,
                visit: impl FnMut(sdk::$item) -> Result<(), Failure>,
            ) -> Result<(), Failure> {
                let call = aws.ec2.$call().$set_filters(filters).max_results($page_size);
                let page = |token| call.clone().set_next_token(token).send();
                aws.visit_pages($action, page, |page| (page.$items, page.next_token), visit).await
            })*
        }
    };
}

listings! {
    internet_gateways: InternetGateway = "ec2:DescribeInternetGateways", describe_internet_gateways.set_filters, PAGE_SIZE;
    nat_gateways: NatGateway = "ec2:DescribeNatGateways", describe_nat_gateways.set_filter, PAGE_SIZE;
    network_interfaces: NetworkInterface = "ec2:DescribeNetworkInterfaces", describe_network_interfaces.set_filters, PAGE_SIZE;
    reservations: Reservation = "ec2:DescribeInstances", describe_instances.set_filters, PAGE_SIZE;
    route_tables: RouteTable = "ec2:DescribeRouteTables", describe_route_tables.set_filters, 100;
    security_groups: SecurityGroup = "ec2:DescribeSecurityGroups", describe_security_groups.set_filters, PAGE_SIZE;
    subnets: Subnet = "ec2:DescribeSubnets", describe_subnets.set_filters, PAGE_SIZE;
    volumes: Volume = "ec2:DescribeVolumes", describe_volumes.set_filters, 500;
    vpc_endpoints: VpcEndpoint = "ec2:DescribeVpcEndpoints", describe_vpc_endpoints.set_filters, PAGE_SIZE;
    vpcs: Vpc = "ec2:DescribeVpcs", describe_vpcs.set_filters, PAGE_SIZE;
}

/// While a zone is disrupted, AWS answers only a call that names instances of healthy zones by ID.
pub async fn instances(aws: &Aws, ids: &[String]) -> Result<Vec<sdk::Instance>, Failure> {
    let reservations = match (reservations(aws, common::filters(Query::Ids(ids), "instance-id")).await, ids) {
        (Err(failure), [id]) if failure.class == FailureClass::Unknown && failure.code.is_some() => {
            let call = aws.ec2.describe_instances().instance_ids(id);
            let answer = aws.read("ec2:DescribeInstances", call.send()).await;
            answer
                .or_missing("InvalidInstanceID.NotFound")?
                .and_then(|it| it.reservations)
                .unwrap_or_default()
        }
        (listed, _) => listed?,
    };
    Ok(reservations.into_iter().flat_map(|reservation| reservation.instances.unwrap_or_default()).collect())
}

pub async fn instance(aws: &Aws, id: &str) -> Result<Option<sdk::Instance>, Failure> {
    let listed = instances(aws, &[id.to_owned()]).await?;
    Ok(listed.into_iter().find(|instance| instance.instance_id() == Some(id)))
}

/// The primary network interface, if there are others. AWS then keeps some settings only there.
pub fn primary_of_several(instance: &sdk::Instance) -> Option<&sdk::InstanceNetworkInterface> {
    let interfaces = Some(instance.network_interfaces()).filter(|interfaces| interfaces.len() > 1)?;
    interfaces.iter().find(|it| it.attachment().and_then(|attachment| attachment.device_index()) == Some(0))
}

/// AWS does not page these.
pub async fn addresses(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<sdk::Address>, Failure> {
    let call = aws.ec2.describe_addresses().set_filters(filters);
    Ok(aws.read("ec2:DescribeAddresses", call.send()).await?.addresses.unwrap_or_default())
}

/// The filters for what has this one value.
pub fn with(name: &str, value: &str) -> Option<Vec<Filter>> {
    Some(vec![Filter::builder().name(name).values(value).build()])
}
