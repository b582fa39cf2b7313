"""The shape of each EC2 listing, for the rules that hide its items or split it into pages."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element


@dataclass(frozen=True)
class Listing:
    element: str
    resource_id: str
    """The path, within an item, of the ID of the resource that it belongs to."""
    id_parameter: str | None = None
    detail_id: str | None = None
    """What tells apart several items of one resource."""
    page_sizes: range = range(5, 1001)

    def sort_key(self, item: Element) -> str:
        detail = item.findtext(self.detail_id, "") if self.detail_id else ""
        return f"{item.findtext(self.resource_id)}/{detail:0>24}"


TEMPLATE_PAGE_SIZES = range(1, 201)
LISTINGS = {
    "DescribeVpcs": Listing("vpcSet", "vpcId", "VpcId"),
    "DescribeSubnets": Listing("subnetSet", "subnetId", "SubnetId"),
    "DescribeInternetGateways": Listing(
        "internetGatewaySet", "internetGatewayId", "InternetGatewayId"
    ),
    "DescribeAddresses": Listing("addressesSet", "allocationId", "AllocationId"),
    "DescribeNatGateways": Listing("natGatewaySet", "natGatewayId", "NatGatewayId"),
    "DescribeRouteTables": Listing(
        "routeTableSet", "routeTableId", "RouteTableId", None, range(5, 101)
    ),
    "DescribeVpcEndpoints": Listing("vpcEndpointSet", "vpcEndpointId", "VpcEndpointId"),
    "DescribeSecurityGroups": Listing("securityGroupInfo", "groupId", "GroupId"),
    "DescribeSecurityGroupRules": Listing(
        "securityGroupRuleSet", "groupId", "SecurityGroupRuleId", "securityGroupRuleId"
    ),
    "DescribeInstances": Listing("reservationSet", "instancesSet/item/instanceId", "InstanceId"),
    "DescribeKeyPairs": Listing("keySet", "keyName", "KeyName"),
    "DescribeVolumes": Listing("volumeSet", "volumeId", "VolumeId"),
    "DescribeImages": Listing("imagesSet", "imageId", "ImageId"),
    "DescribeLaunchTemplates": Listing(
        "launchTemplates", "launchTemplateId", "LaunchTemplateId", None, TEMPLATE_PAGE_SIZES
    ),
    "DescribeLaunchTemplateVersions": Listing(
        "launchTemplateVersionSet", "launchTemplateId", None, "versionNumber", TEMPLATE_PAGE_SIZES
    ),
}
