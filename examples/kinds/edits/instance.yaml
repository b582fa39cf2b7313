# A merge patch for the last object in ../instance.yaml. All of it changes in place.
spec:
  securityGroups: [{name: server-green}]
  tags: {team: platform, stage: null, tier: gold}
