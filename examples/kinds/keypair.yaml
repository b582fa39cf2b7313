# A public key, as in id_ed25519.pub. Put your own in its place.
apiVersion: aws.stayput.dev/v1alpha1
kind: KeyPair
metadata: {name: operators}
spec:
  name: example-operators
  publicKeyMaterial: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPvvwrxj9nSw/zUrk34WRuKY5GNUNF5Xrq2QTU4Pu0bc operators
  tags: {team: web, stage: trial}
