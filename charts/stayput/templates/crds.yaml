{{- /* Templates, since Helm never upgrades what lies in crds/. Each has the annotations that keep it from being pruned. */ -}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- if eq $crd.kind "CustomResourceDefinition" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
