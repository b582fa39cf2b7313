# A merge patch for the last object in ../elasticip.yaml. All of it changes in place.
spec:
  tags: {team: platform, stage: null, tier: gold}
