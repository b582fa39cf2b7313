apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: infrastructure, namespace: flux-system}
spec:
  url: https://git.example.com/infrastructure.git
  ref: {branch: main}
  interval: 1m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: web, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: infrastructure}
  path: ./web
  targetNamespace: web
  interval: 10m
  # Ready only once AWS has the resources; failed as soon as an object stalls.
  wait: true
  timeout: 15m
  # Removing a file deletes its AWS resources, unless their deletionPolicy is Retain.
  prune: true
  # WARNING: never set force: true here, or the annotation kustomize.toolkit.fluxcd.io/force. Flux then
  # answers any manifest that the API server rejects, even for a typo, by deleting the object, and
  # Stayput deletes the AWS resource with it.
  force: false
