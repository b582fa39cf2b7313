# Objects of further kinds as version 0.1 left them. The hashes are those in layouts.yaml. Never change this file.
#
# Each resource is made in AWS from `made`, under the name that 0.1 gave it and with 0.1's tags. $ID is its ID.
# With `status`, the object gets that. Without, it is applied afresh, as in a rebuilt cluster.
# `drift` is what should be reported in the end, and `writes` what AWS should be sent apart from tags.
object: Bucket/rebuilt
made: {}
spec: {}
---
object: Bucket/reported
made: {}
spec: {management: Report, versioning: Enabled}
status: {id: $ID, clientToken: first, applied: {versioning: "847ced6ca02b7849"}}
drift: [versioning]
---
# It has been deleted by hand, and has to come back under the same name.
object: Bucket/lost
spec: {}
status: {id: $ID, clientToken: first, birthmark: "2026-01-01T00:00:00Z"}
writes: [CreateBucket]
---
object: SecurityGroup/reported
made: {vpc: {id: $VPC}}
spec:
  management: Report
  vpc: {id: $VPC}
  ingress: [{protocol: tcp, fromPort: 443, cidrBlocks: [10.0.0.0/8], description: HTTPS}]
  egress: []
status:
  id: $ID
  clientToken: first
  applied: {ingress: list, egress: list, "ingress[tcp 443 10.0.0.0/8]": "1c281f15ce337955"}
drift: ["ingress[tcp 443 10.0.0.0/8]", "egress[all 0.0.0.0/0]"]
---
# 0.1 left other people's inline policies alone, so the one that is there stays.
object: IamRole/shared
made:
  assumeRolePolicyDocument: &trust
    Version: "2012-10-17"
    Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: sts:AssumeRole}]
  inlinePolicies:
    theirs: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sqs:*", Resource: "*"}]}
    dropped: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "s3:*", Resource: "*"}]}
spec: {assumeRolePolicyDocument: *trust, inlinePolicies: {}}
status:
  id: $ID
  clientToken: first
  applied: {assumeRolePolicyDocument: "eb54f2b2232042ba", "inlinePolicies[dropped]": removing}
drift: ["inlinePolicies[theirs]"]
writes: [DeleteRolePolicy]
---
# In the middle of a restart for a new type.
object: Instance/restarting
made: {image: {id: ami-0a000000000000002}, instanceType: t3.micro, subnet: {id: $SUBNET}, state: Stopped}
spec: {image: {id: ami-0a000000000000002}, instanceType: t3.small, subnet: {id: $SUBNET}, allowRestart: true}
status:
  id: $ID
  clientToken: first
  resume: {state: '"Running"'}
  applied: {instanceType: applying, state: applying}
writes: [ModifyInstanceAttribute, StartInstances]
