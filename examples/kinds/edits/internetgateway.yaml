# A merge patch for the last object in ../internetgateway.yaml. All of it changes in place.
spec:
  vpc: {name: offline}
  tags: {team: platform, stage: null, tier: gold}
