# A merge patch for the last object in ../routetable.yaml. All of it changes in place.
spec:
  subnets: []
  routes:
    - {destinationCidrBlock: 198.51.100.0/24, internetGateway: {name: routed}}
    - {destinationIpv6CidrBlock: "::/0", internetGateway: {name: routed}}
  tags: {team: platform, stage: null, tier: gold}
