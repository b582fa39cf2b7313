# A merge patch for the last object in ../elasticip.yaml. All of it changes in place.
# It leaves out instance: an address that was moved by hand is reported, and never taken back.
spec:
  tags: {team: platform, stage: null, tier: gold}
