//! What a person does and sees in AWS, behind the controller's back.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::types::{
    IpPermission, IpRange, ResourceType, ResponseLaunchTemplateData, Tag, TagSpecification, VpcAttributeName,
};

use crate::harness::{Resource, World, block_on};

pub fn find(world: &World, id: &str) -> Option<Resource> {
    world.inventory().into_iter().find(|found| found.id == id)
}

fn tag(key: &str, value: &str) -> Tag {
    Tag::builder().key(key).value(value).build()
}

pub fn set_tag(world: &World, id: &str, key: &str, value: &str) {
    block_on(world.ec2().create_tags().resources(id).tags(tag(key, value)).send()).unwrap();
}

pub fn remove_tags<'a>(world: &World, id: &str, keys: impl IntoIterator<Item = &'a String>) {
    let tags = keys.into_iter().map(|key| Tag::builder().key(key).build()).collect();
    block_on(world.ec2().delete_tags().resources(id).set_tags(Some(tags)).send()).unwrap();
}

/// Replaces all of the bucket's tags, as S3 does.
pub fn put_bucket_tags(world: &World, bucket: &str, tags: &[(&str, &str)]) {
    use aws_sdk_s3::types::{Tag, Tagging};
    let tags = tags.iter().map(|(key, value)| Tag::builder().key(*key).value(*value).build().unwrap());
    let tagging = Tagging::builder().set_tag_set(Some(tags.collect())).build().unwrap();
    block_on(world.s3().put_bucket_tagging().bucket(bucket).tagging(tagging).send()).unwrap();
}

pub fn create_vpc(world: &World, tags: &BTreeMap<String, String>) -> String {
    let tags: Vec<Tag> = tags.iter().map(|(key, value)| tag(key, value)).collect();
    let tagged = (!tags.is_empty()).then(|| {
        vec![TagSpecification::builder().resource_type(ResourceType::Vpc).set_tags(Some(tags)).build()]
    });
    let call = world.ec2().create_vpc().cidr_block("10.0.0.0/16").set_tag_specifications(tagged);
    block_on(call.send()).unwrap().vpc.unwrap().vpc_id.unwrap()
}

pub fn delete_vpc(world: &World, id: &str) {
    block_on(world.ec2().delete_vpc().vpc_id(id).send()).unwrap();
}

pub fn create_bucket(world: &World, name: &str) {
    block_on(world.s3().create_bucket().bucket(name).send()).unwrap();
}

pub fn delete_bucket(world: &World, name: &str) {
    block_on(world.s3().delete_bucket().bucket(name).send()).unwrap();
}

pub fn terminate(world: &World, id: &str) {
    block_on(world.ec2().terminate_instances().instance_ids(id).send()).unwrap();
}

pub fn has_dns_hostnames(world: &World, vpc: &str) -> bool {
    let call =
        world.ec2().describe_vpc_attribute().vpc_id(vpc).attribute(VpcAttributeName::EnableDnsHostnames);
    block_on(call.send()).unwrap().enable_dns_hostnames.unwrap().value.unwrap()
}

pub fn vpc_of_subnet(world: &World, subnet: &str) -> String {
    let found = block_on(world.ec2().describe_subnets().subnet_ids(subnet).send()).unwrap();
    found.subnets()[0].vpc_id().unwrap().to_owned()
}

/// Each version's instance type, oldest first.
pub fn template_versions(world: &World, id: &str) -> Vec<String> {
    let found =
        block_on(world.ec2().describe_launch_template_versions().launch_template_id(id).send()).unwrap();
    let data = found.launch_template_versions().iter().map(|version| version.launch_template_data().unwrap());
    data.map(|data| data.instance_type().unwrap().to_string()).collect()
}

pub fn default_version(world: &World, id: &str) -> ResponseLaunchTemplateData {
    let call = world.ec2().describe_launch_template_versions().launch_template_id(id).versions("$Default");
    block_on(call.send()).unwrap().launch_template_versions.unwrap().remove(0).launch_template_data.unwrap()
}

pub fn open_port(world: &World, group: &str, port: i32) {
    let anywhere = IpRange::builder().cidr_ip("0.0.0.0/0").build();
    let rule = IpPermission::builder().ip_protocol("tcp").from_port(port).to_port(port).ip_ranges(anywhere);
    let call = world.ec2().authorize_security_group_ingress().group_id(group).ip_permissions(rule.build());
    block_on(call.send()).unwrap();
}

/// Sorted grants, each as `protocol port peer`.
pub struct Rules {
    pub ingress: Vec<String>,
    pub egress: Vec<String>,
}

pub fn rules(world: &World, group: &str) -> Rules {
    let found = block_on(world.ec2().describe_security_groups().group_ids(group).send()).unwrap();
    let group = &found.security_groups()[0];
    Rules { ingress: grants(group.ip_permissions()), egress: grants(group.ip_permissions_egress()) }
}

fn grants(permissions: &[IpPermission]) -> Vec<String> {
    let mut grants = BTreeSet::new();
    for rule in permissions {
        let port =
            rule.from_port().filter(|&port| port >= 0).map_or("any".to_owned(), |port| port.to_string());
        let peers = (rule.ip_ranges().iter().map(|range| range.cidr_ip()))
            .chain(rule.ipv6_ranges().iter().map(|range| range.cidr_ipv6()))
            .chain(rule.user_id_group_pairs().iter().map(|pair| pair.group_id()));
        grants.extend(peers.flatten().map(|peer| format!("{} {port} {peer}", rule.ip_protocol().unwrap())));
    }
    grants.into_iter().collect()
}
