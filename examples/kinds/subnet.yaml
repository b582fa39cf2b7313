# A dual-stack subnet and its VPC. The zone has to lie in the controller's region.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: public}
spec:
  cidrBlock: 10.31.0.0/16
  amazonProvidedIpv6CidrBlock: true
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Subnet
metadata: {name: public}
spec:
  vpc: {name: public}
  cidrBlock: 10.31.1.0/24
  availabilityZone: us-east-1a
  # The second /64 of the range that Amazon gives the VPC.
  ipv6CidrBlockIndex: 1
  mapPublicIpOnLaunch: true
  assignIpv6AddressOnCreation: true
  enableDns64: false
  privateDnsHostnameTypeOnLaunch: ip-name
  enableResourceNameDnsARecordOnLaunch: false
  enableResourceNameDnsAAAARecordOnLaunch: false
  tags: {team: web, stage: trial}
