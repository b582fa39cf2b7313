{{- /* Templates, since Helm never upgrades what lies in crds/. Each has the annotations that keep it from being pruned. */ -}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- if eq $crd.kind "CustomResourceDefinition" }}
{{- /* It goes ahead of all else, so that it is served by the time that the Accounts follow. */}}
{{- if and (eq $crd.spec.names.kind "Account") (include "stayput.accountsAwaitCrd" $) }}
{{- $_ := merge $crd.metadata.annotations (include "stayput.firstInstallHook" (dict "root" $ "when" "pre") | fromYaml) }}
{{- $_ := set $crd.metadata "labels" (dict "app.kubernetes.io/managed-by" $.Release.Service) }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
