# A subnet and its VPC. The zone has to lie in the controller's region.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: public}
spec:
  cidrBlock: 10.31.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Subnet
metadata: {name: public}
spec:
  vpc: {name: public}
  cidrBlock: 10.31.1.0/24
  availabilityZone: us-east-1a
  mapPublicIpOnLaunch: true
  tags: {team: web, stage: trial}
