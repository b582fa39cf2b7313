# A private, versioned bucket.
apiVersion: aws.stayput.dev/v1alpha1
kind: Bucket
metadata: {name: uploads}
spec:
  # Names are shared by all AWS accounts: choose your own, or leave it out to have one made.
  name: stayput-example-uploads
  versioning: Enabled
  publicAccessBlock:
    blockPublicAcls: true
    blockPublicPolicy: true
    ignorePublicAcls: true
    restrictPublicBuckets: true
  deletionPolicy: Delete
  tags: {team: web, stage: trial}
