# A profile that hands a role to the instances and launch templates that name it, and a second role to move to.
apiVersion: aws.stayput.dev/v1alpha1
kind: IamRole
metadata: {name: web}
spec:
  assumeRolePolicyDocument:
    Version: "2012-10-17"
    Statement:
      - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: sts:AssumeRole}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: IamRole
metadata: {name: web-next}
spec:
  assumeRolePolicyDocument:
    Version: "2012-10-17"
    Statement:
      - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: sts:AssumeRole}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: InstanceProfile
metadata: {name: web}
spec:
  name: web-servers
  path: /web/
  role: {name: web}
  tags: {team: web, stage: trial}
