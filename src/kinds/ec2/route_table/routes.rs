//! The calls that change a table's routes.

use super::{ROUTES, RouteTableSpec, route::Route};
use crate::{
    api::Ref,
    aws::{Aws, OrMissing},
    kinds::{Update, ec2::common},
    plan::{Cause, Failure, FailureClass},
};

/// New routes come before old ones go, so that traffic always has a way. One that fails holds up no other.
pub async fn change(aws: &Aws, update: &Update<'_, RouteTableSpec>) -> Result<(), Failure> {
    let [to_set, to_remove] = common::entry_changes(update, ROUTES);
    let mut outcome = Ok(());
    for (destination, change) in to_set {
        if let Some(route) = update.wanted.route_to(destination) {
            outcome = outcome.and(set(aws, update.id(), route, change.actual.is_some()).await);
        }
    }
    let keeps_old_ways = outcome.as_ref().is_err_and(|failure| !failure.has_code("RouteLimitExceeded"));
    for (destination, change) in to_remove {
        if let Some(route) = update.present.spec.route_to(destination)
            && (change.cause == Cause::Drift || !keeps_old_ways)
        {
            outcome = outcome.and(remove(aws, update.id(), route).await);
        }
    }
    outcome
}

/// The three calls name a route alike, but share no type.
macro_rules! addressed {
    ($call:expr, $table_id:expr, $route:expr) => {
        $call
            .route_table_id($table_id)
            .set_destination_cidr_block($route.destination_cidr_block.map(String::from))
            .set_destination_ipv6_cidr_block($route.destination_ipv6_cidr_block.map(String::from))
            .set_destination_prefix_list_id($route.destination_prefix_list_id.clone())
    };
}

async fn set(aws: &Aws, table_id: &str, route: &Route, exists: bool) -> Result<(), Failure> {
    let id = |target: &Option<Ref>| target.as_ref().map(|target| target.as_str().to_owned());
    macro_rules! send {
        ($action:literal, $call:ident) => {{
            let call = addressed!(aws.ec2.$call(), table_id, route)
                .set_gateway_id(id(&route.internet_gateway).or_else(|| route.gateway_id.clone()))
                .set_nat_gateway_id(id(&route.nat_gateway))
                .set_instance_id(id(&route.instance))
                .set_vpc_endpoint_id(id(&route.vpc_endpoint))
                .set_egress_only_internet_gateway_id(route.egress_only_internet_gateway_id.clone())
                .set_transit_gateway_id(route.transit_gateway_id.clone())
                .set_vpc_peering_connection_id(route.vpc_peering_connection_id.clone())
                .set_network_interface_id(route.network_interface_id.clone())
                .set_carrier_gateway_id(route.carrier_gateway_id.clone())
                .set_local_gateway_id(route.local_gateway_id.clone())
                .set_core_network_arn(route.core_network_arn.clone());
            aws.write($action, call.send()).await.map(drop)
        }};
    }
    let outcome = if exists {
        send!("ec2:ReplaceRoute", replace_route)
    } else {
        send!("ec2:CreateRoute", create_route)
    };
    outcome.map_err(|failure| {
        // A gateway has its ID before it is attached, and until then it is in a "different network".
        let is_early =
            failure.has_code("InvalidParameterValue") && failure.message.contains("different networks");
        if is_early { Failure { class: FailureClass::Busy, ..failure } } else { failure }
    })
}

async fn remove(aws: &Aws, table_id: &str, route: &Route) -> Result<(), Failure> {
    let call = addressed!(aws.ec2.delete_route(), table_id, route);
    aws.write("ec2:DeleteRoute", call.send()).await.or_missing("InvalidRoute.NotFound").map(drop)
}
