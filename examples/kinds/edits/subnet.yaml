# A merge patch for the last object in ../subnet.yaml. All of it changes in place.
spec:
  mapPublicIpOnLaunch: false
  tags: {team: platform, stage: null, tier: gold}
