# A launch template, and two security groups to choose from.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: workers}
spec:
  cidrBlock: 10.34.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: SecurityGroup
metadata: {name: workers-blue}
spec:
  vpc: {name: workers}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: SecurityGroup
metadata: {name: workers-green}
spec:
  vpc: {name: workers}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: LaunchTemplate
metadata: {name: workers}
spec:
  name: example-workers
  image: {owner: amazon, name: "al2023-ami-2023*-x86_64"}
  instanceType: t3.small
  securityGroups: [{name: workers-blue}]
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs: {volumeSize: 30, volumeType: gp3, iops: 3000, throughput: 125, encrypted: true, deleteOnTermination: true}
    - deviceName: /dev/sdf
      ebs: {volumeSize: 100, volumeType: gp3}
  userData: |
    #!/bin/sh
    echo hello
  tags: {team: web, stage: trial}
