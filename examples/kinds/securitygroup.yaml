# A firewall that admits address ranges, another group and its own members.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: firewall}
spec:
  cidrBlock: 10.32.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: SecurityGroup
metadata: {name: firewall-clients}
spec:
  vpc: {name: firewall}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: SecurityGroup
metadata: {name: firewall}
spec:
  name: example-firewall
  description: HTTPS and gossip
  vpc: {name: firewall}
  ingress:
    - {protocol: tcp, fromPort: 443, cidrBlocks: [10.0.0.0/8], ipv6CidrBlocks: ["2001:db8::/32"], description: HTTPS}
    - {protocol: tcp, fromPort: 8000, toPort: 8080, securityGroups: [{name: firewall-clients}]}
    - {protocol: udp, fromPort: 7946, securityGroups: [{name: firewall}], description: gossip}
    # For ICMP the ports are type and code.
    - {protocol: icmp, fromPort: 8, toPort: 0, cidrBlocks: [10.32.0.0/16]}
  egress:
    - {protocol: all, cidrBlocks: [10.0.0.0/8]}
  tags: {team: web, stage: trial}
