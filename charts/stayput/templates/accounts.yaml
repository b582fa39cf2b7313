{{- /*
Helm cannot install an object along with its CRD, so the first install makes the Accounts in a hook.
They carry the release's marks, by which later upgrades take them over.
*/ -}}
{{- $awaitsCrd := and .Values.crds.install (not (.Capabilities.APIVersions.Has "aws.stayput.dev/v1alpha1/Account")) }}
{{- range $name, $spec := .Values.accounts }}
---
apiVersion: aws.stayput.dev/v1alpha1
kind: Account
metadata:
  name: {{ quote $name }}
  labels: {{- include "stayput.labels" $ | nindent 4 }}
  annotations:
    # With no controller left to finish its deletion, an Account would hang half deleted.
    helm.sh/resource-policy: keep
    {{- if $awaitsCrd }}
    helm.sh/hook: post-install,post-upgrade
    # The default would delete an Account that exists.
    helm.sh/hook-delete-policy: hook-failed
    meta.helm.sh/release-name: {{ quote $.Release.Name }}
    meta.helm.sh/release-namespace: {{ quote $.Release.Namespace }}
    {{- end }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
