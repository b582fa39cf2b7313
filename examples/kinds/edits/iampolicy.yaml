# A merge patch for the last object in ../iampolicy.yaml. All of it changes in place.
spec:
  policyDocument:
    Statement:
      - {Effect: Allow, Action: [cloudwatch:PutMetricData, cloudwatch:ListMetrics], Resource: "*"}
  tags: {team: platform, stage: null, tier: gold}
