//! The calls that change a table's routes.

use super::{ROUTES, RouteTableSpec, route::Route};
use crate::{
    api::Ref,
    aws::{Aws, OrMissing},
    kinds::{
        native::ec2::{common, quota},
        resource::Update,
    },
    plan::{Cause, Failure, FailureClass},
};

const AT_QUOTA: &str = "RouteLimitExceeded";

/// New routes come before old ones go, so that traffic always has a way. One that fails holds up no other.
pub async fn change(aws: &Aws, update: &Update<'_, RouteTableSpec>) -> Result<(), Failure> {
    let (id, [to_set, to_remove]) = (update.id(), common::entry_changes(update, ROUTES));
    let (mut outcome, mut removals, mut without_room) = (Ok(()), Vec::new(), Vec::new());
    for (destination, change) in to_remove {
        let route = Route::new(destination, "");
        match change.cause {
            Cause::Drift => outcome = outcome.and(remove(aws, id, &route).await),
            Cause::Edit => removals.push(route),
        }
    }
    let (mut added, mut at_quota) = (Ok(()), None);
    for (destination, change) in to_set {
        let route = Route::new(destination, change.text().unwrap_or_default());
        let route = update
            .wanted
            .route_to(destination)
            .filter(|it| it.target() == route.target())
            .cloned()
            .unwrap_or(route);
        match set(aws, id, &route, change.actual.is_some()).await {
            Err(failure) if failure.has_code(AT_QUOTA) => {
                at_quota = Some(failure);
                without_room.push(route);
            }
            result => added = added.and(result),
        }
    }
    if let Some(refusal) = at_quota.filter(|_| added.is_ok()) {
        // The routes that a rollback returns to did fit before.
        added = if update.changes.iter().any(|change| change.undoes) {
            restore(aws, id, &without_room, std::mem::take(&mut removals)).await
        } else {
            swap(aws, id, &without_room, &mut removals, &refusal).await
        };
    }
    if added.is_ok() {
        for route in &removals {
            outcome = outcome.and(remove(aws, id, route).await);
        }
    }
    quota::first_cause(outcome, added)
}

async fn restore(aws: &Aws, table_id: &str, old: &[Route], new: Vec<Route>) -> Result<(), Failure> {
    for route in &new {
        remove(aws, table_id, route).await?;
    }
    for route in old {
        set(aws, table_id, route, false).await?;
    }
    Ok(())
}

/// Adds each route in the place of one of `removals`, if that is sure to work for all of them.
async fn swap(
    aws: &Aws,
    table_id: &str,
    additions: &[Route],
    removals: &mut Vec<Route>,
    refusal: &Failure,
) -> Result<(), Failure> {
    for (index, route) in additions.iter().enumerate() {
        let room = quota::room(&additions[index..], removals, Route::makes_room_for);
        let old = removals.remove(room.ok_or_else(|| quota::no_room(refusal).after_disruption(index > 0))?);
        remove(aws, table_id, &old).await.map_err(|failure| failure.after_disruption(index > 0))?;
        set(aws, table_id, route, false).await.map_err(|failure| failure.after_disruption(true))?;
    }
    Ok(())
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
        if is_early { Failure { class: FailureClass::Early, ..failure } } else { failure }
    })
}

async fn remove(aws: &Aws, table_id: &str, route: &Route) -> Result<(), Failure> {
    let call = addressed!(aws.ec2.delete_route(), table_id, route);
    aws.write("ec2:DeleteRoute", call.send()).await.or_missing("InvalidRoute.NotFound").map(drop)
}
