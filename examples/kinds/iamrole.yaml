# A role for EC2 instances, and a managed policy for it. Each policy is YAML or a JSON string.
apiVersion: aws.stayput.dev/v1alpha1
kind: IamPolicy
metadata: {name: web-metrics}
spec:
  policyDocument:
    Version: "2012-10-17"
    Statement:
      - {Effect: Allow, Action: cloudwatch:PutMetricData, Resource: "*"}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: IamRole
metadata: {name: web}
spec:
  name: web-servers
  path: /web/
  description: The shop's web servers
  maxSessionDuration: 7200
  permissionsBoundary: arn:aws:iam::aws:policy/PowerUserAccess
  assumeRolePolicyDocument:
    Version: "2012-10-17"
    Statement:
      - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: sts:AssumeRole}
  inlinePolicies:
    logs:
      Version: "2012-10-17"
      Statement:
        - {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: "*"}
    traces: |
      {
        "Version": "2012-10-17",
        "Statement": {"Effect": "Allow", "Action": "xray:PutTraceSegments", "Resource": "*"}
      }
  managedPolicyArns:
    - arnOf: {kind: IamPolicy, name: web-metrics}
  tags: {team: web, stage: trial}
