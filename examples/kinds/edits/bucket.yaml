# A merge patch for the last object in ../bucket.yaml. All of it changes in place.
spec:
  versioning: Suspended
  publicAccessBlock:
    blockPublicAcls: false
    blockPublicPolicy: false
    ignorePublicAcls: false
    restrictPublicBuckets: false
  tags: {team: platform, stage: null, tier: gold}
