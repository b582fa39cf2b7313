# A merge patch for the last object in ../launchtemplate.yaml. All of it changes in place.
spec:
  image: {owner: amazon, name: "al2023-ami-2023*-arm64"}
  instanceType: t4g.medium
  # With networkInterfaces, the groups go on each interface.
  securityGroups: []
  networkInterfaces:
    - {deviceIndex: 0, securityGroups: [{name: workers-green}], associatePublicIpAddress: false, deleteOnTermination: true}
  instanceProfile: {name: null}
  keyPair: {name: null}
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs: {volumeSize: 40, volumeType: io2, iops: 4000, encrypted: false, deleteOnTermination: false}
    - deviceName: /dev/sdg
      ebs: {volumeSize: 50, volumeType: gp3, throughput: 250}
  userData: |
    #!/bin/sh
    echo goodbye
  metadataOptions: {httpPutResponseHopLimit: 2, httpProtocolIpv6: enabled, instanceMetadataTags: enabled}
  monitoring: true
  ebsOptimized: true
  disableApiTermination: false
  disableApiStop: false
  instanceInitiatedShutdownBehavior: terminate
  instanceMarketOptions:
    marketType: spot
    spotOptions: {maxPrice: "0.05", spotInstanceType: one-time, instanceInterruptionBehavior: terminate}
  tagSpecifications:
    - {resourceType: instance, tags: {role: batch}}
    - {resourceType: volume, tags: {backup: never}}
  tags: {team: platform, stage: null, tier: gold}
