# What version 0.1 leaves in Kubernetes and in AWS. Every later version has to resume it: add files, never change one.
#
# Each document is a Vpc object with its stored status, the tags of the VPCs that AWS holds for it, and what should come
# of it. $0 and $1 are those VPCs' IDs, $NEW is a VPC still to be made, and $UID is the object's UID.
name: at-rest
spec: {cidrBlock: 10.0.0.0/16, management: Report, tags: {team: web}}
status:
  observedGeneration: 1
  conditions:
    - {type: Ready, status: "True", reason: Available, message: the resource is usable, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}
  id: $0
  boundAt: "2026-01-01T00:00:00Z"
  clientToken: first
  applied: {cidrBlock: "bb550a8a72fa9f67", "tags[team]": "bde1489624c3f4f8"}
  lastDrift:
    detectedAt: "2026-01-02T00:00:00Z"
    correctedAt: "2026-01-02T00:00:01Z"
    actor: someone
    changes: [{path: "tags[team]", desired: web, actual: db}]
  lastRequest: {id: answered}
vpcs: [{"stayput:token": first, "stayput:binding": $UID/$0, team: ops}]
# The stored hash still tells drift, which Report leaves, from an edit.
expect: {id: $0, team: ops, remaining: [$0]}
---
name: create-landed
spec: {cidrBlock: 10.0.0.0/16}
status:
  pendingOperation: {type: Create, token: landed, requestHash: "0000000000000000", startedAt: "2026-01-01T00:00:00Z", replayed: false}
  applied: {"tags[stayput:token]": applying}
vpcs: [{"stayput:token": landed}]
expect: {id: $0, remaining: [$0]}
---
name: create-lost
spec: {cidrBlock: 10.0.0.0/16}
status:
  pendingOperation: {type: Create, token: lost, requestHash: "0000000000000000", startedAt: "2026-01-01T00:00:00Z", replayed: true}
  abandonedTokens: [late]
vpcs: [{"stayput:token": late}]
expect: {id: $NEW, remaining: [$NEW]}
---
name: updating
spec: {cidrBlock: 10.0.0.0/16, management: Report, tags: {team: web}}
status:
  id: $0
  boundAt: "2026-01-01T00:00:00Z"
  clientToken: first
  pendingOperation: {type: Update, token: edit, requestHash: "0000000000000000", startedAt: "2026-01-01T00:00:00Z", replayed: false}
  applied: {cidrBlock: "bb550a8a72fa9f67", "tags[team]": applying}
vpcs: [{"stayput:token": first, "stayput:binding": $UID/$0, team: ops}]
expect: {id: $0, team: web, remaining: [$0]}
---
name: adopting
spec: {cidrBlock: 10.0.0.0/16, adopt: {id: $0}}
status:
  id: $0
  boundAt: "2026-01-01T00:00:00Z"
  adopted: true
  clientToken: adopted
  pendingOperation: {type: Import, token: claim, requestHash: "0000000000000000", startedAt: "2026-01-01T00:00:00Z", replayed: false}
  applied: {cidrBlock: "bb550a8a72fa9f67"}
vpcs: [{"stayput:token": adopted}]
expect: {id: $0, remaining: [$0]}
---
name: replacing
spec: {cidrBlock: 10.0.0.0/16, replacePolicy: CreateBeforeDelete}
status:
  id: $1
  boundAt: "2026-01-02T00:00:00Z"
  clientToken: second
  applied: {cidrBlock: "bb550a8a72fa9f67"}
  previous:
    stage: Superseded
    id: $0
    boundAt: "2026-01-01T00:00:00Z"
    region: us-east-1
    adopted: false
    clientToken: first
    applied: {cidrBlock: "ae9497d51ed9260a"}
    uses: []
    outputs: {}
vpcs: [{"stayput:token": first, "stayput:binding": $UID/$0}, {"stayput:token": second, "stayput:binding": $UID/$1}]
expect: {id: $1, remaining: [$1]}
---
name: held
spec: {cidrBlock: 10.0.0.0/16, tags: {team: web}}
status:
  id: $0
  boundAt: "2026-01-01T00:00:00Z"
  clientToken: first
  applied: {cidrBlock: "bb550a8a72fa9f67", "tags[team]": "bde1489624c3f4f8"}
  hold: {value: "2999-01-01", since: "2026-01-01T00:00:00Z", until: "2026-01-02T00:00:00Z"}
vpcs: [{"stayput:token": first, "stayput:binding": $UID/$0, "stayput:hold": "2999-01-01", team: ops}]
# The cap runs from the stored time, and so has passed.
expect: {id: $0, team: web, remaining: [$0]}
---
name: deleting
deleted: true
spec: {cidrBlock: 10.0.0.0/16}
status:
  id: $0
  boundAt: "2026-01-01T00:00:00Z"
  clientToken: first
  pendingOperation: {type: Delete, token: end, id: $0, requestHash: "0000000000000000", startedAt: "2026-01-01T00:00:00Z", replayed: false}
vpcs: [{"stayput:token": first, "stayput:binding": $UID/$0}]
expect: {remaining: []}
