//! A private way from a VPC to a service.

mod spec;

use aws_sdk_ec2::types::{self as sdk, ResourceType, UnsuccessfulItemError, VpcEndpointType};
use serde_json::{Value, json};

use self::spec::{EndpointType, VpcEndpointSpec};
use super::{common, describe};
use crate::{
    api::{AppliedByPath, Ref},
    aws::{Aws, OrMissing, Policy, required},
    kinds::{
        driver::Permissions,
        events::Events,
        native::kind::{Emit, Kind, KindInfo, LeftOut, Query, RefSlot, TagEdit},
        resource::{Create, Resource, Update},
    },
    plan::{Capabilities, Cause, Failure, FailureClass, Fields, Life, TokenLife},
};

const POLICY: &str = "policyDocument";
const PRIVATE_DNS: &str = "privateDnsEnabled";
const ROUTE_TABLES: &str = "routeTables";
const SUBNETS: &str = "subnets";
const GROUPS: &str = "securityGroups";
const LONGEST_POLICY: usize = 20_480;
const DELETE: &str = "ec2:DeleteVpcEndpoints";

pub struct VpcEndpoint;

impl Kind for VpcEndpoint {
    type Spec = VpcEndpointSpec;

    const INFO: KindInfo = KindInfo {
        name: "VpcEndpoint",
        plural: "vpcendpoints",
        description: "A private way from a VPC to a service.",
    };

    const CAPABILITIES: Capabilities =
        Capabilities { token: TokenLife::Unlimited, ..Capabilities::LISTED_WHOLE };

    const OUTPUTS: &'static [(&'static str, &'static str)] =
        &[("dnsName", "The DNS name of an Interface endpoint, for the whole region.")];

    const EVENTS: Events =
        Events::of("ec2", &["ModifyVpcEndpoint", "DeleteVpcEndpoints"], &["vpcEndpointId"]);

    const PERMISSIONS: Permissions = Permissions {
        // AWS checks the last three of whoever creates an endpoint.
        read: &[
            "ec2:DescribeVpcEndpoints",
            "ec2:DescribeVpcs",
            "ec2:DescribeSubnets",
            "ec2:DescribeSecurityGroups",
        ],
        write: &[
            "ec2:CreateVpcEndpoint",
            "ec2:ModifyVpcEndpoint",
            "ec2:DeleteVpcEndpoints",
            "ec2:CreateTags",
            "ec2:DeleteTags",
            // AWS checks this of the caller when it turns private DNS on.
            "route53:AssociateVPCWithHostedZone",
        ],
    };

    /// Made without its policy, an endpoint would allow everything for a while.
    const ARNS_AT_CREATE: &'static [&'static str] = &[POLICY];

    fn fields(spec: &VpcEndpointSpec, fields: &mut Fields) {
        fields.reference("vpc", &spec.vpc).fixed();
        fields.set("serviceName", &spec.service_name).fixed();
        fields.set("vpcEndpointType", spec.vpc_endpoint_type).fixed();
        fields.set(POLICY, spec.effective_policy()).grants(true).limits(true);
        fields.set(PRIVATE_DNS, spec.private_dns_enabled);
        common::lay_out_members(ROUTE_TABLES, spec.route_tables.as_deref(), fields, |entry| {
            entry.grants(true)
        });
        common::lay_out_members(SUBNETS, spec.subnets.as_deref(), fields, |entry| entry.grants(true));
        common::lay_out_members(GROUPS, spec.security_groups.as_deref(), fields, |entry| entry.grants(true));
    }

    /// The security groups are left as they are, since AWS demands one.
    fn initial(_: &AppliedByPath) -> Value {
        json!({POLICY: "", ROUTE_TABLES: [], SUBNETS: []})
    }

    fn ref_slots(spec: &mut VpcEndpointSpec) -> Vec<RefSlot<'_>> {
        let tables =
            spec.route_tables.iter_mut().flatten().map(|table| RefSlot::at_create("RouteTable", table));
        let subnets = spec.subnets.iter_mut().flatten().map(|subnet| RefSlot::at_create("Subnet", subnet));
        let groups = common::group_links(&mut spec.security_groups);
        std::iter::once(RefSlot::at_create("Vpc", &mut spec.vpc))
            .chain(tables)
            .chain(subnets)
            .chain(groups)
            .collect()
    }

    fn check(spec: &VpcEndpointSpec) -> Result<(), String> {
        spec.policy_document.as_ref().map_or(Ok(()), |policy| policy.check_size(POLICY, LONGEST_POLICY))
    }

    fn portable(endpoint: &mut Resource<VpcEndpointSpec>, wanted: &VpcEndpointSpec) -> Vec<&'static str> {
        Vec::from_iter((endpoint.spec.service_name == wanted.service_name).then_some(POLICY))
    }

    fn for_import(endpoint: &mut Resource<VpcEndpointSpec>) -> LeftOut {
        endpoint.spec.vpc_endpoint_type.map(|_| Vec::new()).ok_or("a VpcEndpoint cannot be of its type")
    }

    async fn list(aws: &Aws, query: Query<'_>, emit: Emit<'_, VpcEndpointSpec>) -> Result<(), Failure> {
        let endpoints = match query {
            Query::Tags(tags) => describe::vpc_endpoints(aws, Some(common::tag_filters(tags))).await?,
            Query::Ids(ids) => read(aws, ids).await?,
        };
        endpoints.iter().try_for_each(|endpoint| emit(resource(aws, endpoint)?))
    }

    async fn create(aws: &Aws, create: Create<'_, VpcEndpointSpec>) -> Result<String, Failure> {
        let spec = create.spec;
        let ids =
            |targets: &Option<Vec<Ref>>| targets.as_deref().map(common::ids).filter(|ids| !ids.is_empty());
        let call = aws
            .ec2
            .create_vpc_endpoint()
            .client_token(create.token)
            .vpc_id(spec.vpc.as_str())
            .service_name(&spec.service_name)
            .vpc_endpoint_type(match spec.vpc_endpoint_type {
                Some(EndpointType::Gateway) | None => VpcEndpointType::Gateway,
                Some(EndpointType::Interface) => VpcEndpointType::Interface,
                Some(EndpointType::GatewayLoadBalancer) => VpcEndpointType::GatewayLoadBalancer,
            })
            .set_policy_document(policy_text(spec))
            .set_route_table_ids(ids(&spec.route_tables))
            .set_subnet_ids(ids(&spec.subnets))
            .set_security_group_ids(ids(&spec.security_groups))
            .set_private_dns_enabled(spec.private_dns_enabled)
            .set_dns_options(dns_options(spec))
            .tag_specifications(common::tag_specification(ResourceType::VpcEndpoint, create.tags));
        let created = aws.write("ec2:CreateVpcEndpoint", call.send()).await?;
        required(created.vpc_endpoint.and_then(|endpoint| endpoint.vpc_endpoint_id), "the endpoint's ID")
    }

    fn batch(_: &str) -> &str {
        POLICY
    }

    /// The policy goes first and apart: new clients wait for it, and it waits for nothing.
    async fn update(aws: &Aws, update: Update<'_, VpcEndpointSpec>) -> Result<(), Failure> {
        let mut limited = Ok(());
        if update.touches(POLICY) {
            let call = aws.ec2.modify_vpc_endpoint().vpc_endpoint_id(update.id());
            let call = match policy_text(update.wanted) {
                Some(policy) => call.policy_document(policy),
                None => call.reset_policy(true),
            };
            limited = aws.write("ec2:ModifyVpcEndpoint", call.send()).await.map(drop);
        }
        let others = || update.changes.iter().filter(|change| change.path != POLICY);
        if others().next().is_none()
            || (limited.is_err() && others().any(|it| it.widens && it.cause == Cause::Edit))
        {
            return limited;
        }
        // AWS allows few of these calls, and is busy for minutes after each, so the rest goes in one.
        let ids = |list| {
            common::entry_changes(&update, list).map(|changes| {
                Some(Vec::from_iter(changes.into_iter().map(|(id, _)| id.to_owned())))
                    .filter(|ids| !ids.is_empty())
            })
        };
        let ([add_tables, remove_tables], [add_subnets, remove_subnets], [add_groups, remove_groups]) =
            (ids(ROUTE_TABLES), ids(SUBNETS), ids(GROUPS));
        let call = aws
            .ec2
            .modify_vpc_endpoint()
            .vpc_endpoint_id(update.id())
            .set_add_route_table_ids(add_tables)
            .set_remove_route_table_ids(remove_tables)
            .set_add_subnet_ids(add_subnets)
            .set_remove_subnet_ids(remove_subnets)
            .set_add_security_group_ids(add_groups)
            .set_remove_security_group_ids(remove_groups)
            .set_dns_options(dns_options(update.wanted).filter(|_| update.touches(PRIVATE_DNS)))
            .set_private_dns_enabled(
                update.wanted.private_dns_enabled.filter(|_| update.touches(PRIVATE_DNS)),
            );
        limited.and(aws.write("ec2:ModifyVpcEndpoint", call.send()).await.map(drop))
    }

    async fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> Result<(), Failure> {
        common::tag(aws, id, edit).await
    }

    async fn delete(aws: &Aws, id: &str, _: Option<&VpcEndpointSpec>) -> Result<(), Failure> {
        let answer = aws.write(DELETE, aws.ec2.delete_vpc_endpoints().vpc_endpoint_ids(id).send()).await?;
        answer.unsuccessful().first().map_or(Ok(()), |item| Err(refusal(item.error())))
    }
}

/// For S3, private DNS would by default serve only callers outside the VPC, and need a gateway endpoint.
fn dns_options(spec: &VpcEndpointSpec) -> Option<sdk::DnsOptionsSpecification> {
    let options =
        sdk::DnsOptionsSpecification::builder().private_dns_only_for_inbound_resolver_endpoint(false);
    (spec.private_dns_enabled == Some(true) && spec.service_name.ends_with(".s3")).then(|| options.build())
}

fn policy_text(spec: &VpcEndpointSpec) -> Option<String> {
    spec.policy_document.as_ref().filter(|policy| !policy.is_empty()).map(Policy::to_json)
}

/// One unknown ID fails the call for all, and then the region's few endpoints are listed instead.
async fn read(aws: &Aws, ids: &[String]) -> Result<Vec<sdk::VpcEndpoint>, Failure> {
    let call = aws.ec2.describe_vpc_endpoints().set_vpc_endpoint_ids(Some(ids.to_vec()));
    let page = |token| call.clone().set_next_token(token).send();
    let named =
        aws.read_pages("ec2:DescribeVpcEndpoints", page, |page| (page.vpc_endpoints, page.next_token));
    let mut endpoints = match named.await.or_missing("InvalidVpcEndpointId.NotFound")? {
        Some(endpoints) => endpoints,
        None => describe::vpc_endpoints(aws, None).await?,
    };
    endpoints.retain(|endpoint| endpoint.vpc_endpoint_id.as_ref().is_some_and(|id| ids.contains(id)));
    Ok(endpoints)
}

/// AWS refuses a delete inside a successful answer.
fn refusal(error: Option<&UnsuccessfulItemError>) -> Failure {
    let code = error.and_then(|error| error.code.clone());
    let is_missing = code.as_ref().is_some_and(|code| code.contains("NotFound"));
    let class = if is_missing { FailureClass::NotFound } else { FailureClass::Busy };
    let message = error.and_then(|error| error.message()).unwrap_or("AWS gave no reason");
    Failure { action: Some(DELETE), code, ..Failure::new(class, message) }
}

/// One that is rejected, failed or expired stays until it is deleted, so it has not ended.
fn condition(endpoint: &sdk::VpcEndpoint) -> (Life, Option<String>) {
    // AWS sends these in another case than the SDK expects.
    match endpoint.state().map(|state| state.as_str().to_lowercase()).as_deref() {
        Some("available") | None => (Life::Live, None),
        Some("pending") => (Life::Starting, None),
        Some("deleting") => (Life::Ending, None),
        Some("deleted") => (Life::Ended, None),
        Some("pendingacceptance") => {
            (Life::Live, Some("the service's owner has yet to accept the endpoint".into()))
        }
        Some(state) => {
            let why = endpoint.failure_reason().or_else(|| endpoint.last_error()?.message());
            let why = why.map(|why| format!(": {why}")).unwrap_or_default();
            (Life::Live, Some(format!("the endpoint's state is {state}{why}")))
        }
    }
}

fn resource(aws: &Aws, endpoint: &sdk::VpcEndpoint) -> Result<Resource<VpcEndpointSpec>, Failure> {
    let mut found = common::found_in(
        aws,
        endpoint.owner_id(),
        &ResourceType::VpcEndpoint,
        endpoint.vpc_endpoint_id(),
        endpoint.tags(),
    )?;
    (found.life, found.unusable) = condition(endpoint);
    // AWS lists the name for the whole region before those for single zones.
    found.output("dnsName", endpoint.dns_entries().first().and_then(|entry| entry.dns_name()));
    let r#type = match endpoint.vpc_endpoint_type() {
        Some(VpcEndpointType::Gateway) => Some(EndpointType::Gateway),
        Some(VpcEndpointType::Interface) => Some(EndpointType::Interface),
        Some(VpcEndpointType::GatewayLoadBalancer) => Some(EndpointType::GatewayLoadBalancer),
        _ => None,
    };
    let (is_gateway, is_interface) =
        (r#type == Some(EndpointType::Gateway), r#type == Some(EndpointType::Interface));
    let references = |ids: &[String]| ids.iter().map(Ref::to_id).collect();
    let groups: Vec<_> =
        endpoint.groups().iter().filter_map(|group| group.group_id()).map(Ref::to_id).collect();
    let spec = VpcEndpointSpec {
        vpc: Ref::to_id(endpoint.vpc_id().unwrap_or_default()),
        service_name: endpoint.service_name().unwrap_or_default().to_owned(),
        vpc_endpoint_type: r#type,
        policy_document: Some(Policy::from_aws(endpoint.policy_document())?),
        route_tables: is_gateway.then(|| references(endpoint.route_table_ids())),
        subnets: (!is_gateway).then(|| references(endpoint.subnet_ids())),
        security_groups: Some(groups).filter(|groups| !groups.is_empty()),
        private_dns_enabled: endpoint.private_dns_enabled.filter(|_| is_interface),
    };
    Ok(Resource::new(found, spec))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_are_read_in_either_case() {
        let of = |state: &str| condition(&sdk::VpcEndpoint::builder().state(state.into()).build());
        assert_eq!(of("available"), (Life::Live, None));
        assert_eq!(of("Pending"), (Life::Starting, None));
        assert_eq!(of("deleted"), (Life::Ended, None));
        assert!(of("pendingAcceptance").1.is_some_and(|why| why.contains("accept")));
        assert_eq!(of("rejected"), (Life::Live, Some("the endpoint's state is rejected".into())));
    }

    #[test]
    fn a_refusal_inside_an_answer_keeps_its_code() {
        let of = |code| refusal(Some(&UnsuccessfulItemError::builder().code(code).message("no").build()));
        assert_eq!(of("InvalidVpcEndpoint.NotFound").class, FailureClass::NotFound);
        assert_eq!(of("InvalidParameter").to_string(), "ec2:DeleteVpcEndpoints failed: InvalidParameter: no");
    }
}
