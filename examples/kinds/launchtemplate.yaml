# A launch template, its role and key, and two security groups to choose from.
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
kind: IamRole
metadata: {name: workers}
spec:
  assumeRolePolicyDocument:
    Version: "2012-10-17"
    Statement:
      - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: sts:AssumeRole}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: InstanceProfile
metadata: {name: workers}
spec:
  role: {name: workers}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: KeyPair
metadata: {name: workers}
spec:
  publicKeyMaterial: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPvvwrxj9nSw/zUrk34WRuKY5GNUNF5Xrq2QTU4Pu0bc
---
apiVersion: aws.stayput.dev/v1alpha1
kind: LaunchTemplate
metadata: {name: workers}
spec:
  name: example-workers
  image: {owner: amazon, name: "al2023-ami-2023*-x86_64"}
  instanceType: t3.small
  securityGroups: [{name: workers-blue}]
  networkInterfaces: []
  instanceProfile: {name: workers}
  keyPair: {name: workers}
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs: {volumeSize: 30, volumeType: gp3, iops: 3000, throughput: 125, encrypted: true, deleteOnTermination: true}
    - deviceName: /dev/sdf
      ebs: {volumeSize: 100, volumeType: gp3}
  userData: |
    #!/bin/sh
    echo hello
  metadataOptions: {httpPutResponseHopLimit: 1, httpProtocolIpv6: disabled, instanceMetadataTags: disabled}
  monitoring: false
  ebsOptimized: false
  disableApiTermination: true
  disableApiStop: true
  instanceInitiatedShutdownBehavior: stop
  # On-Demand.
  instanceMarketOptions: {}
  # Tags for what the template launches. Those below are its own.
  tagSpecifications:
    - {resourceType: instance, tags: {role: worker}}
  tags: {team: web, stage: trial}
