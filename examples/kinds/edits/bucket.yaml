# A merge patch for the last object in ../bucket.yaml. All of it changes in place.
# It leaves out objectLock, under which versioning could never be suspended.
spec:
  versioning: Suspended
  encryption: {sseAlgorithm: "aws:kms", kmsMasterKeyId: alias/uploads, bucketKeyEnabled: true, blockedEncryptionTypes: []}
  publicAccessBlock:
    blockPublicAcls: false
    blockPublicPolicy: false
    ignorePublicAcls: false
    restrictPublicBuckets: false
  objectOwnership: BucketOwnerPreferred
  policy:
    Statement:
      - Effect: Deny
        Principal: "*"
        Action: s3:*
        Resource: {arnOf: {kind: Bucket, name: uploads}, suffix: "/*"}
        Condition: {NumericLessThan: {s3:TlsVersion: "1.3"}}
  lifecycle:
    transitionDefaultMinimumObjectSize: varies_by_storage_class
    rules:
      - id: tidy
        abortIncompleteMultipartUpload: {daysAfterInitiation: 1}
      - id: drafts
        filter: {tags: {state: draft}}
        expiration: {days: 14}
  corsRules:
    - {id: anyone, allowedOrigins: ["*"], allowedMethods: [GET], allowedHeaders: ["*"], exposeHeaders: [ETag]}
  logging: {targetPrefix: by-day/, partitionDateSource: DeliveryTime}
  notifications: {eventBridge: false}
  website:
    enabled: true
    indexDocument: index.html
    errorDocument: missing.html
    routingRules:
      - {condition: {keyPrefixEquals: old/}, redirect: {replaceKeyPrefixWith: new/, httpRedirectCode: "302"}}
  replication: {role: null, rules: []}
  tags: {team: platform, stage: null, tier: gold}
