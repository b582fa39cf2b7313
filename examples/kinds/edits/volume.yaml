# A merge patch for the last object in ../volume.yaml. All of it changes in place.
spec:
  size: 200
  volumeType: io2
  iops: 4000
  throughput: null
  attachment: {device: /dev/sdg}
  tags: {team: platform, stage: null, tier: gold}
