# A merge patch for the last object in ../natgateway.yaml. All of it changes in place.
spec:
  tags: {team: platform, stage: null, tier: gold}
