{{- /* Helm cannot install an object along with its CRD, so the first install does both in hooks. */ -}}
{{- define "stayput.accountsAwaitCrd" }}
{{- if and .Values.accounts .Values.crds.install (not (.Capabilities.APIVersions.Has "aws.stayput.dev/v1alpha1/Account")) }}true{{ end }}
{{- end }}

{{- /* By the release's marks, a later upgrade takes the object over. The default policy would delete one that exists. */ -}}
{{- define "stayput.firstInstallHook" -}}
helm.sh/hook: {{ .when }}-install,{{ .when }}-upgrade
helm.sh/hook-delete-policy: hook-failed
meta.helm.sh/release-name: {{ quote .root.Release.Name }}
meta.helm.sh/release-namespace: {{ quote .root.Release.Namespace }}
{{- end }}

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
    {{- if include "stayput.accountsAwaitCrd" $ }}
    {{- include "stayput.firstInstallHook" (dict "root" $ "when" "post") | nindent 4 }}
    {{- end }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
