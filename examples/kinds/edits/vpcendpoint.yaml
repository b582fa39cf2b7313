# A merge patch for the last object in ../vpcendpoint.yaml. All of it changes in place.
# Only an Interface has subnets, securityGroups and privateDnsEnabled, which change in place too.
spec:
  routeTables: []
  policyDocument:
    Version: "2012-10-17"
    Statement:
      - {Effect: Allow, Principal: "*", Action: [s3:GetObject, s3:PutObject], Resource: "*"}
  tags: {team: platform, stage: null, tier: gold}
