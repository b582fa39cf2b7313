# A private network.
apiVersion: aws.stayput.dev/v1alpha1
kind: Vpc
metadata: {name: network}
spec:
  cidrBlock: 10.30.0.0/16
  enableDnsSupport: true
  enableDnsHostnames: true
  tags: {team: web, stage: trial}
