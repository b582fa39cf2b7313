# No sync waves are needed: objects wait for what they refer to, and are deleted in reverse.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/infrastructure.git", targetRevision: main, path: web}
  destination: {server: "https://kubernetes.default.svc", namespace: web}
  syncPolicy:
    # With prune, removing a file deletes its AWS resources, unless their deletionPolicy is Retain.
    automated: {prune: true, selfHeal: true, allowEmpty: false}
    # Never add Force=true: it deletes an object and makes it again, and its resource with it.
    # PruneLast deletes what a commit drops only once all that it adds or changes is Ready.
    syncOptions: [ServerSideApply=true, CreateNamespace=true, PruneLast=true]
