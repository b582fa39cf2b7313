# An address that stays the same. Add `instance: {name: …}` to give it to an instance, or name it in a NatGateway.
apiVersion: aws.stayput.dev/v1alpha1
kind: ElasticIp
metadata: {name: front-door}
spec:
  tags: {team: web, stage: trial}
