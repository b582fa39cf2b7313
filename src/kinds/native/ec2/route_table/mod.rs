//! Where the traffic of a VPC's subnets goes.

mod route;
mod routes;
mod subnets;

use std::collections::BTreeSet;

use aws_sdk_ec2::types::{self as sdk, ResourceType, RouteState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::route::Route;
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
    plan::{Capabilities, Failure, Fields, TokenLife},
};

const ROUTES: &str = "routes";
const SUBNETS: &str = "subnets";
const NAT_GATEWAY: &str = "natGatewayId";

pub struct RouteTable;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RouteTableSpec {
    /// The VPC that the table belongs to. Fixed.
    vpc: Ref,
    /// The routes, one for each destination. Any other is removed, apart from local and propagated routes and those of gateway endpoints. The table is not Ready while one is a blackhole.
    #[schemars(length(max = 1000))]
    routes: Option<Vec<Route>>,
    /// The subnets that use the table. Any other goes back to the VPC's main table. A new one that another table has is taken over, with no gap, once that table's object no longer asks for it.
    #[schemars(length(max = 500))]
    subnets: Option<Vec<Ref>>,
}

impl RouteTableSpec {
    fn route_to(&self, destination: &str) -> Option<&Route> {
        self.routes.iter().flatten().find(|route| route.destination() == destination)
    }
}

impl Kind for RouteTable {
    type Spec = RouteTableSpec;

    const INFO: KindInfo = KindInfo {
        name: "RouteTable",
        plural: "routetables",
        description: "Where the traffic of a VPC's subnets goes.",
    };

    const CAPABILITIES: Capabilities = Capabilities {
        token: TokenLife::Unlimited,
        dismantles: &[SUBNETS],
        shares: &[ROUTES],
        ..Capabilities::LISTED_WHOLE
    };

    const OUTPUTS: &'static [(&'static str, &'static str)] =
        &[(NAT_GATEWAY, "The regional NAT gateway that AWS made it for, if there is one.")];

    const EVENTS: Events = Events::of("ec2", &["*Route", "*RouteTable"], &["routeTableId"])
        .and_nameless(&["DisassociateRouteTable", "ReplaceRouteTableAssociation"]);

    const PERMISSIONS: Permissions = Permissions {
        read: &["ec2:DescribeRouteTables"],
        write: &[
            "ec2:CreateRouteTable",
            "ec2:CreateRoute",
            "ec2:ReplaceRoute",
            "ec2:DeleteRoute",
            "ec2:AssociateRouteTable",
            "ec2:ReplaceRouteTableAssociation",
            "ec2:DisassociateRouteTable",
            "ec2:DeleteRouteTable",
            "ec2:CreateTags",
            "ec2:DeleteTags",
        ],
    };

    fn fields(spec: &RouteTableSpec, fields: &mut Fields) {
        fields.reference("vpc", &spec.vpc).fixed();
        if let Some(routes) = &spec.routes {
            fields.list(ROUTES);
            for route in routes {
                let entry = fields.entry(ROUTES, &route.destination(), route.target());
                entry.refers_to(route.reference()).rolled_back_with(ROUTES);
            }
        }
        common::lay_out_members(SUBNETS, spec.subnets.as_deref(), fields, |entry| {
            entry.exclusive().relies_on(ROUTES)
        });
    }

    fn initial(_: &AppliedByPath) -> Value {
        json!({ROUTES: [], SUBNETS: []})
    }

    fn ref_slots(spec: &mut RouteTableSpec) -> Vec<RefSlot<'_>> {
        let targets = spec.routes.iter_mut().flatten().flat_map(Route::ref_slots);
        let subnets = spec.subnets.iter_mut().flatten().map(|subnet| RefSlot::attached_to("Subnet", subnet));
        std::iter::once(RefSlot::at_create("Vpc", &mut spec.vpc)).chain(targets).chain(subnets).collect()
    }

    fn check(spec: &RouteTableSpec) -> Result<(), String> {
        let mut seen = BTreeSet::new();
        let mut destinations = spec.routes.iter().flatten().map(Route::destination);
        match destinations.find(|destination| !seen.insert(destination.clone())) {
            Some(twice) => Err(format!("{ROUTES}: there are two routes to {twice}")),
            None => Ok(()),
        }
    }

    fn for_import(table: &mut Resource<RouteTableSpec>) -> LeftOut {
        if table.meta.outputs.contains_key(NAT_GATEWAY) {
            return Err("it is a regional NAT gateway's own table, which comes and goes with it");
        }
        Ok(Vec::new())
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, RouteTableSpec>) -> Result<(), Failure> {
        let filters = common::filters(query, "route-table-id");
        describe::each::route_tables(aws, filters, |table| emit(resource(aws, &table)?)).await
    }

    fn align(table: &mut Resource<RouteTableSpec>, wanted: Option<&RouteTableSpec>) {
        for route in table.spec.routes.iter_mut().flatten().filter(|route| route.instance.is_some()) {
            route.word_as(wanted.and_then(|wanted| wanted.route_to(&route.destination())));
        }
        // Blackholes among routes that others manage are theirs to mend.
        if wanted.is_some_and(|wanted| wanted.routes.is_none()) {
            table.meta.unusable = None;
        }
    }

    async fn create(aws: &Aws, create: Create<'_, RouteTableSpec>) -> Result<String, Failure> {
        let call = aws
            .ec2
            .create_route_table()
            .client_token(create.token)
            .vpc_id(create.spec.vpc.as_str())
            .tag_specifications(common::tag_specification(ResourceType::RouteTable, create.tags));
        let created = aws.write("ec2:CreateRouteTable", call.send()).await?;
        required(created.route_table.and_then(|table| table.route_table_id), "the table's ID")
    }

    /// A subnet's move depends on the routes.
    fn batch(_: &str) -> &str {
        ROUTES
    }

    async fn update(aws: &Aws, update: Update<'_, RouteTableSpec>) -> Result<(), Failure> {
        let routed = routes::change(aws, &update).await;
        let has_all_routes = routed.is_ok();
        routed.and(subnets::change(aws, &update, has_all_routes).await)
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, spec: Option<&RouteTableSpec>) -> Result<(), Failure> {
        let delete =
            || aws.write("ec2:DeleteRouteTable", aws.ec2.delete_route_table().route_table_id(id).send());
        let mut outcome = delete().await;
        // Where the spec leaves `subnets` out, the associations are somebody else's.
        if blockers::is_in_use(&outcome)
            && spec.is_some_and(|spec| spec.subnets.is_some())
            && subnets::clear_for_delete(aws, id).await?
        {
            outcome = delete().await.map_err(|failure| failure.after_disruption(true));
        }
        blockers::explain(outcome, blockers::of_route_table(aws, id)).await
    }
}

fn resource(aws: &Aws, table: &sdk::RouteTable) -> Result<Resource<RouteTableSpec>, Failure> {
    let mut found = common::found_in(
        aws,
        table.owner_id(),
        &ResourceType::RouteTable,
        table.route_table_id(),
        table.tags(),
    )?;
    found.output(NAT_GATEWAY, common::nat_gateway_of(table));
    let blackholes = table.routes().iter().filter(|route| route.state() == Some(&RouteState::Blackhole));
    found.unusable = blackholes.filter_map(Route::from_sdk).min_by_key(Route::destination).map(|route| {
        let (destination, target) = (route.destination(), route.target());
        format!("the route to {destination} is a blackhole: {target} is deleted, detached or stopped")
    });
    let spec = RouteTableSpec {
        vpc: Ref::to_id(required(table.vpc_id(), "the table's VPC")?),
        routes: Some(table.routes().iter().filter_map(Route::from_sdk).collect()),
        subnets: Some(subnets::of(table).map(|(subnet, _)| Ref::to_id(subnet)).collect()),
    };
    Ok(Resource::new(found, spec))
}
