# A private way to S3, for reading only. The service has to lie in the controller's region.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: storage}
spec:
  cidrBlock: 10.44.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: RouteTable
metadata: {name: storage}
spec:
  vpc: {name: storage}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: VpcEndpoint
metadata: {name: storage}
spec:
  vpc: {name: storage}
  serviceName: com.amazonaws.us-east-1.s3
  vpcEndpointType: Gateway
  routeTables: [{name: storage}]
  policyDocument:
    Version: "2012-10-17"
    Statement:
      - {Effect: Allow, Principal: "*", Action: s3:GetObject, Resource: "*"}
  tags: {team: web, stage: trial}
