# A public NAT gateway, with all that it needs.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: outbound}
spec:
  cidrBlock: 10.42.0.0/16
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Subnet
metadata: {name: outbound}
spec:
  vpc: {name: outbound}
  cidrBlock: 10.42.0.0/24
---
apiVersion: aws.stayput.dev/v1alpha1
kind: InternetGateway
metadata: {name: outbound}
spec:
  vpc: {name: outbound}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: ElasticIp
metadata: {name: outbound}
spec:
  tags: {team: web}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: NatGateway
metadata: {name: outbound}
spec:
  subnet: {name: outbound}
  connectivityType: public
  elasticIp: {name: outbound}
  dependsOn: [{kind: InternetGateway, name: outbound}]
  tags: {team: web, stage: trial}
