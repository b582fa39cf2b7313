# A gateway, its VPC, and another VPC to move it to.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: online}
spec:
  cidrBlock: 10.40.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: offline}
spec:
  cidrBlock: 10.41.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: InternetGateway
metadata: {name: online}
spec:
  vpc: {name: online}
  tags: {team: web, stage: trial}
