# A merge patch for the last object in ../securitygroup.yaml. All of it changes in place.
spec:
  ingress:
    - {protocol: tcp, fromPort: 443, cidrBlocks: [10.0.0.0/8, 192.168.0.0/16], description: HTTPS from inside}
    - {protocol: tcp, fromPort: 9000, securityGroups: [{name: firewall-clients}]}
    - {protocol: udp, fromPort: 7946, securityGroups: [{name: firewall}], description: gossip}
  egress:
    - {protocol: tcp, fromPort: 443, cidrBlocks: [0.0.0.0/0]}
  tags: {team: platform, stage: null, tier: gold}
