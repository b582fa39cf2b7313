//! The subnets that use a table.

use aws_sdk_ec2::types::{self as sdk, RouteTableAssociationStateCode as State};

use super::{RouteTableSpec, SUBNETS};
use crate::{
    api::ownership,
    aws::{Aws, OrMissing},
    kinds::{
        Update,
        ec2::{
            common,
            describe::{self, with},
        },
    },
    plan::{Cause, Failure, FailureClass},
};

/// Each associated subnet, with the ID of its association.
pub fn of(table: &sdk::RouteTable) -> impl Iterator<Item = (&str, &str)> {
    table.associations().iter().filter_map(|association| {
        let state = association.association_state().and_then(|state| state.state());
        let is_over = matches!(state, Some(State::Disassociating | State::Disassociated | State::Failed));
        association.subnet_id().zip(association.route_table_association_id()).filter(|_| !is_over)
    })
}

/// Removals go first, so that two tables can swap subnets.
pub async fn change(aws: &Aws, update: &Update<'_, RouteTableSpec>) -> Result<(), Failure> {
    let [to_add, to_remove] = common::entry_changes(update, SUBNETS);
    let mut outcome = Ok(());
    if !to_remove.is_empty() {
        outcome =
            disassociate(aws, update.id(), |subnet| to_remove.iter().any(|(key, _)| *key == subnet)).await;
    }
    for (subnet, change) in to_add {
        outcome = outcome.and(associate(aws, update.id(), subnet, change.cause).await);
    }
    outcome
}

pub async fn disassociate(aws: &Aws, table_id: &str, picks: impl Fn(&str) -> bool) -> Result<(), Failure> {
    let tables = describe::route_tables(aws, with("route-table-id", table_id)).await?;
    let ours = tables.iter().find(|table| table.route_table_id() == Some(table_id));
    let associations: Vec<_> = ours.into_iter().flat_map(of).filter(|(subnet, _)| picks(subnet)).collect();
    for (_, id) in associations {
        let call = aws.ec2.disassociate_route_table().association_id(id);
        aws.write("ec2:DisassociateRouteTable", call.send())
            .await
            .or_missing("InvalidAssociationID.NotFound")?;
    }
    Ok(())
}

/// A subnet that was moved away by hand is moved back. Otherwise its table has to let go of it first,
/// and always if that table is managed too: the two would take it from each other for ever.
async fn associate(aws: &Aws, table_id: &str, subnet: &str, cause: Cause) -> Result<(), Failure> {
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
    if cause == Cause::Edit || holder.tags().iter().any(|tag| tag.key() == Some(ownership::OWNER)) {
        let message = format!("{subnet} is associated with {holder_id}, which has to let go of it first");
        return Err(Failure::new(FailureClass::Busy, message));
    }
    let call = aws.ec2.replace_route_table_association().association_id(association).route_table_id(table_id);
    aws.write("ec2:ReplaceRouteTableAssociation", call.send()).await.map(drop)
}
