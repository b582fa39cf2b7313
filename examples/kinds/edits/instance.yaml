# A merge patch for the last object in ../instance.yaml. All of it changes in place, with one restart.
spec:
  instanceType: t3.small
  securityGroups: [{name: server-green}]
  instanceProfile: {name: null}
  userDataFrom:
    secretKeyRef: {key: green}
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs: {volumeSize: 30, volumeType: gp3, iops: 4000, throughput: 250, encrypted: true}
  metadataOptions: {httpPutResponseHopLimit: 2, instanceMetadataTags: enabled}
  monitoring: true
  sourceDestCheck: false
  instanceInitiatedShutdownBehavior: terminate
  tags: {team: platform, stage: null, tier: gold}
