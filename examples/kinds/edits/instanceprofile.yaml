# A merge patch for the last object in ../instanceprofile.yaml. All of it changes in place.
spec:
  role: {name: web-next}
  tags: {team: platform, stage: null, tier: gold}
