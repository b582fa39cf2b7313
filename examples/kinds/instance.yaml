# A server, its network, and two security groups to choose from.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: server}
spec:
  cidrBlock: 10.33.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Subnet
metadata: {name: server}
spec:
  vpc: {name: server}
  cidrBlock: 10.33.1.0/24
---
apiVersion: aws.stayput.dev/v1alpha1
kind: SecurityGroup
metadata: {name: server-blue}
spec:
  vpc: {name: server}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: SecurityGroup
metadata: {name: server-green}
spec:
  vpc: {name: server}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Instance
metadata: {name: server}
spec:
  image: {owner: amazon, name: "al2023-ami-2023*-x86_64"}
  instanceType: t3.micro
  subnet: {name: server}
  securityGroups: [{name: server-blue}]
  tags: {team: web, stage: trial}
