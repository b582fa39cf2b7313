# A managed policy, for any number of roles to attach.
apiVersion: aws.stayput.dev/v1alpha1
kind: IamPolicy
metadata: {name: metrics}
spec:
  name: publish-metrics
  path: /web/
  description: Publish the shop's metrics
  policyDocument:
    Version: "2012-10-17"
    Statement:
      - Effect: Allow
        Action: cloudwatch:PutMetricData
        Resource: "*"
        Condition: {StringEquals: {cloudwatch:namespace: shop}}
  tags: {team: web, stage: trial}
