# A merge patch for the last object in ../iamrole.yaml. All of it changes in place.
spec:
  description: The shop's web servers and tasks
  maxSessionDuration: 3600
  permissionsBoundary: ""
  assumeRolePolicyDocument:
    Statement:
      - Effect: Allow
        Principal: {Service: [ec2.amazonaws.com, ecs-tasks.amazonaws.com]}
        Action: sts:AssumeRole
  inlinePolicies:
    logs:
      Statement:
        - {Effect: Allow, Action: logs:PutLogEvents, Resource: "*"}
    traces: null
  managedPolicyArns: []
  tags: {team: platform, stage: null, tier: gold}
