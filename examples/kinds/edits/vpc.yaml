# A merge patch for the last object in ../vpc.yaml. All of it changes in place.
spec:
  enableDnsSupport: false
  enableDnsHostnames: false
  tags: {team: platform, stage: null, tier: gold}
