# A table that makes a subnet public.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: routed}
spec:
  cidrBlock: 10.43.0.0/16
  amazonProvidedIpv6CidrBlock: true
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Subnet
metadata: {name: routed}
spec:
  vpc: {name: routed}
  cidrBlock: 10.43.0.0/24
---
apiVersion: aws.stayput.dev/v1alpha1
kind: InternetGateway
metadata: {name: routed}
spec:
  vpc: {name: routed}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: RouteTable
metadata: {name: routed}
spec:
  vpc: {name: routed}
  subnets: [{name: routed}]
  routes:
    - {destinationCidrBlock: 0.0.0.0/0, internetGateway: {name: routed}}
    - {destinationIpv6CidrBlock: "::/0", internetGateway: {name: routed}}
  tags: {team: web, stage: trial}
