# A blue/green switch-over, step 1: the blue fleet serves a load balancer's target group.
# Put the ARN of your own target group here and in 2-green.yaml.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: shop}
spec:
  cidrBlock: 10.50.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Subnet
metadata: {name: shop}
spec:
  vpc: {name: shop}
  cidrBlock: 10.50.1.0/24
---
apiVersion: aws.stayput.dev/v1alpha1
kind: LaunchTemplate
metadata: {name: shop-blue}
spec:
  image: {owner: amazon, name: "al2023-ami-2023*-x86_64"}
  instanceType: t3.small
  userData: |
    #!/bin/sh
    systemctl start shop@blue
---
apiVersion: aws.stayput.dev/v1alpha1
kind: AutoScalingGroup
metadata: {name: shop-blue}
spec:
  launchTemplate: {name: shop-blue}
  subnets: [{name: shop}]
  minSize: 2
  maxSize: 4
  targetGroupArns: ["arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/shop/0123456789abcdef"]
  healthCheckType: ELB
  healthCheckGracePeriod: 120
