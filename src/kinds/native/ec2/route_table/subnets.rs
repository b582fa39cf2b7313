//! The subnets that use a table.

use aws_sdk_ec2::types::{self as sdk, RouteTableAssociationStateCode as State};

use super::{RouteTableSpec, SUBNETS};
use crate::{
    api::ownership,
    aws::{Aws, OrMissing},
    kinds::{
        native::ec2::{
            common,
            describe::{self, with},
        },
        resource::Update,
    },
    plan::{Cause, Change, Failure, FailureClass},
};

/// Each associated subnet, with the ID of its association.
pub fn of(table: &sdk::RouteTable) -> impl Iterator<Item = (&str, &str)> {
    table.associations().iter().filter_map(|association| {
        let state = association.association_state().and_then(|state| state.state());
        let is_over = matches!(state, Some(State::Disassociating | State::Disassociated | State::Failed));
        association.subnet_id().zip(association.route_table_association_id()).filter(|_| !is_over)
    })
}

/// An edit moves a subnet here only once the table `has_all_routes`.
pub async fn change(
    aws: &Aws,
    update: &Update<'_, RouteTableSpec>,
    has_all_routes: bool,
) -> Result<(), Failure> {
    let [to_add, to_remove] = common::entry_changes(update, SUBNETS);
    let mut outcome = Ok(());
    for (subnet, change) in to_add.into_iter().filter(|(_, it)| has_all_routes || it.cause == Cause::Drift) {
        outcome = outcome.and(associate(aws, update.id(), subnet, change).await);
    }
    if !to_remove.is_empty() {
        let table = read(aws, update.id()).await?;
        let is_removed = |(subnet, _): &(&str, &str)| to_remove.iter().any(|(key, _)| key == subnet);
        for (_, association) in table.iter().flat_map(of).filter(is_removed).collect::<Vec<_>>() {
            outcome = outcome.and(disassociate(aws, association).await);
        }
    }
    outcome
}

/// Takes every subnet off the table, unless something else would still keep it from being deleted.
/// Returns whether it did.
pub async fn clear_for_delete(aws: &Aws, table_id: &str) -> Result<bool, Failure> {
    let Some(table) = read(aws, table_id).await? else { return Ok(false) };
    let associations: Vec<_> = of(&table).collect();
    if associations.is_empty() || table.associations().iter().any(|it| it.subnet_id().is_none()) {
        return Ok(false);
    }
    for (index, (_, association)) in associations.into_iter().enumerate() {
        disassociate(aws, association).await.map_err(|failure| failure.after_disruption(index > 0))?;
    }
    Ok(true)
}

async fn read(aws: &Aws, table_id: &str) -> Result<Option<sdk::RouteTable>, Failure> {
    let tables = describe::route_tables(aws, with("route-table-id", table_id)).await?;
    Ok(tables.into_iter().find(|table| table.route_table_id() == Some(table_id)))
}

async fn disassociate(aws: &Aws, association: &str) -> Result<(), Failure> {
    let call = aws.ec2.disassociate_route_table().association_id(association);
    aws.write("ec2:DisassociateRouteTable", call.send())
        .await
        .or_missing("InvalidAssociationID.NotFound")
        .map(drop)
}

/// A subnet is taken from another table only if that table's object has released it, or if it was moved
/// by hand to a table that no object manages. Two tables would otherwise take it from each other for ever.
async fn associate(aws: &Aws, table_id: &str, subnet: &str, change: &Change) -> Result<(), Failure> {
    let tables = describe::route_tables(aws, with("association.subnet-id", subnet)).await?;
    let held = tables.iter().find_map(|table| Some((table, of(table).find(|(held, _)| *held == subnet)?.1)));
    let Some((holder, association)) = held else {
        let call = aws.ec2.associate_route_table().route_table_id(table_id).subnet_id(subnet);
        return aws.write("ec2:AssociateRouteTable", call.send()).await.map(drop);
    };
    let holder_id = holder.route_table_id().unwrap_or_default();
    if holder_id == table_id {
        return Ok(());
    }
    let is_released = change.released_by.as_deref() == Some(holder_id);
    let is_managed = holder.tags().iter().any(|tag| tag.key() == Some(ownership::OWNER));
    if !is_released && (change.cause == Cause::Edit || is_managed) {
        let message = format!("{subnet} is associated with {holder_id}, which has to let go of it first");
        return Err(Failure::new(FailureClass::Busy, message));
    }
    let call = aws.ec2.replace_route_table_association().association_id(association).route_table_id(table_id);
    aws.write("ec2:ReplaceRouteTableAssociation", call.send()).await.map(drop)
}
