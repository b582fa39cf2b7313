# A data volume, and the server that it is attached to.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: database}
spec:
  cidrBlock: 10.41.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Subnet
metadata: {name: database}
spec:
  vpc: {name: database}
  cidrBlock: 10.41.1.0/24
  availabilityZone: us-east-1a
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Instance
metadata: {name: database}
spec:
  image: {owner: amazon, name: "al2023-ami-2023*-x86_64"}
  instanceType: t3.micro
  subnet: {name: database}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Volume
metadata: {name: database}
spec:
  # Deleting the object leaves the volume in AWS, unless deletionPolicy is Delete.
  availabilityZone: us-east-1a
  size: 100
  volumeType: gp3
  iops: 3000
  throughput: 250
  encrypted: true
  attachment: {instance: {name: database}, device: /dev/sdf}
  # Moving or deleting it while its instance runs would stall without this. Unmount it first.
  allowDetach: true
  tags: {team: web, stage: trial}
