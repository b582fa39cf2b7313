# A merge patch for the last object in ../keypair.yaml. Only its tags change in place.
spec:
  tags: {team: platform, stage: null, tier: gold}
