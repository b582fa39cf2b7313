# A private, versioned bucket, with a bucket for its access logs and another for a copy of its objects.
apiVersion: aws.stayput.dev/v1alpha1
kind: Bucket
metadata: {name: uploads-logs}
spec:
  deletionPolicy: Delete
  # Deleting this object deletes the logs too.
  forceDestroy: true
  policy:
    Version: "2012-10-17"
    Statement:
      - Effect: Allow
        Principal: {Service: logging.s3.amazonaws.com}
        Action: s3:PutObject
        Resource: {arnOf: {kind: Bucket, name: uploads-logs}, suffix: "/*"}
        Condition: {ArnLike: {aws:SourceArn: "arn:aws:s3:::stayput-example-uploads"}}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Bucket
metadata: {name: uploads-copy}
spec:
  deletionPolicy: Delete
  versioning: Enabled
---
apiVersion: aws.stayput.dev/v1alpha1
kind: IamRole
metadata: {name: uploads-copy}
spec:
  assumeRolePolicyDocument:
    Version: "2012-10-17"
    Statement:
      - {Effect: Allow, Principal: {Service: s3.amazonaws.com}, Action: sts:AssumeRole}
  inlinePolicies:
    copy:
      Version: "2012-10-17"
      Statement:
        - Effect: Allow
          Action: [s3:GetReplicationConfiguration, s3:ListBucket, s3:GetObjectVersion*]
          Resource: ["arn:aws:s3:::stayput-example-uploads", "arn:aws:s3:::stayput-example-uploads/*"]
        - Effect: Allow
          Action: [s3:ReplicateObject, s3:ReplicateDelete, s3:ReplicateTags]
          Resource: {arnOf: {kind: Bucket, name: uploads-copy}, suffix: "/*"}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Bucket
metadata: {name: uploads}
spec:
  # Names are shared by all AWS accounts: choose your own throughout this file.
  name: stayput-example-uploads
  # A bucket that holds objects is deleted only if forceDestroy is true as well.
  deletionPolicy: Delete
  versioning: Enabled
  encryption: {sseAlgorithm: AES256, kmsMasterKeyId: "", bucketKeyEnabled: false, blockedEncryptionTypes: [SSE-C]}
  publicAccessBlock:
    blockPublicAcls: true
    blockPublicPolicy: true
    ignorePublicAcls: true
    restrictPublicBuckets: true
  objectOwnership: BucketOwnerEnforced
  policy:
    Version: "2012-10-17"
    Statement:
      - Effect: Deny
        Principal: "*"
        Action: s3:*
        Resource: {arnOf: {kind: Bucket, name: uploads}, suffix: "/*"}
        Condition: {Bool: {aws:SecureTransport: false}}
  lifecycle:
    rules:
      - id: tidy
        abortIncompleteMultipartUpload: {daysAfterInitiation: 7}
        noncurrentVersionExpiration: {noncurrentDays: 30, newerNoncurrentVersions: 3}
      - id: archive
        filter: {prefix: originals/, objectSizeGreaterThan: 1048576}
        transitions: [{days: 90, storageClass: GLACIER_IR}]
  corsRules:
    - {allowedOrigins: ["https://shop.example.com"], allowedMethods: [PUT, GET], maxAgeSeconds: 600}
  logging: {targetBucket: {name: uploads-logs}, targetPrefix: uploads/}
  notifications: {eventBridge: true}
  # Left out, it would not be managed. This way, a website that is added by hand is removed.
  website: {enabled: false}
  replication:
    role: {arnOf: {kind: IamRole, name: uploads-copy}}
    rules:
      - id: originals
        filter: {prefix: originals/}
        destination: {bucket: {arnOf: {kind: Bucket, name: uploads-copy}}, storageClass: STANDARD_IA}
  tags: {team: web, stage: trial}
