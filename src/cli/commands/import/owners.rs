//! Telling from its tags that a resource is already somebody's.

use crate::{
    api::ownership::{self, Binding},
    plan::ResourceMeta,
};

/// A tag's key, and who sets it on what they own.
const MARKS: [(&str, &str); 10] = [
    ("aws:autoscaling:groupName", "the Auto Scaling group"),
    ("aws:cloudformation:stack-name", "the CloudFormation stack"),
    ("aws:ec2:fleet-id", "the EC2 fleet"),
    ("aws:ec2spot:fleet-request-id", "the Spot fleet"),
    ("aws:eks:cluster-name", "the EKS cluster"),
    ("eks:cluster-name", "the EKS cluster"),
    ("elbv2.k8s.aws/cluster", "the load balancer controller of"),
    ("karpenter.k8s.aws/cluster", "Karpenter in"),
    ("services.k8s.aws/namespace", "ACK in the namespace"),
    ("crossplane-name", "the Crossplane object"),
];

/// `cluster_name` is this cluster's, if it is known.
pub fn owner_of(found: &ResourceMeta, cluster_name: Option<&str>) -> Option<String> {
    if let Some(cluster) = found.tag(ownership::CLUSTER) {
        if Some(cluster) != cluster_name {
            return Some(format!("Stayput in the cluster {cluster}"));
        }
        if found.binding() != Binding::Released {
            return Some(format!("{} in this cluster", found.tag(ownership::OWNER).unwrap_or("an object")));
        }
    }
    let marked = MARKS.iter().find_map(|(key, who)| Some(format!("{who} {}", found.tag(key)?)));
    marked.or_else(|| {
        let mut owned = found.tags.iter().filter(|(_, value)| *value == "owned");
        owned
            .find_map(|(key, _)| Some(format!("the cluster {}", key.strip_prefix("kubernetes.io/cluster/")?)))
    })
}
