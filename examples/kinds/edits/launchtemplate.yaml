# A merge patch for the last object in ../launchtemplate.yaml. All of it changes in place.
spec:
  image: {owner: amazon, name: "al2023-ami-2023*-arm64"}
  instanceType: t4g.medium
  securityGroups: [{name: workers-green}]
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs: {volumeSize: 40, volumeType: io2, iops: 4000, encrypted: false, deleteOnTermination: false}
    - deviceName: /dev/sdg
      ebs: {volumeSize: 50, volumeType: gp3, throughput: 250}
  userData: |
    #!/bin/sh
    echo goodbye
  tags: {team: platform, stage: null, tier: gold}
