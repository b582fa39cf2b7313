# A server, its network, role, key and start-up script, and two security groups to choose from.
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
kind: IamRole
metadata: {name: server}
spec:
  assumeRolePolicyDocument:
    Version: "2012-10-17"
    Statement:
      - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: sts:AssumeRole}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: InstanceProfile
metadata: {name: server}
spec:
  role: {name: server}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: KeyPair
metadata: {name: server}
spec:
  publicKeyMaterial: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPvvwrxj9nSw/zUrk34WRuKY5GNUNF5Xrq2QTU4Pu0bc
---
apiVersion: v1
kind: Secret
metadata: {name: server}
stringData:
  blue: |
    #!/bin/sh
    echo blue
  green: |
    #!/bin/sh
    echo green
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Instance
metadata: {name: server}
spec:
  image: {owner: amazon, name: "al2023-ami-2023*-x86_64"}
  instanceType: t3.micro
  subnet: {name: server}
  securityGroups: [{name: server-blue}]
  instanceProfile: {name: server}
  keyPair: {name: server}
  state: Running
  # A new type or new user data needs a stop, and would stall without this.
  allowRestart: true
  userDataFrom:
    secretKeyRef: {name: server, key: blue}
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs: {volumeSize: 30, volumeType: gp3, iops: 3000, throughput: 125, encrypted: true}
  metadataOptions: {httpPutResponseHopLimit: 1, instanceMetadataTags: disabled}
  monitoring: false
  sourceDestCheck: true
  instanceInitiatedShutdownBehavior: stop
  tags: {team: web, stage: trial}
