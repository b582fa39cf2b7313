{{- $name := include "stayput.name" . -}}
{{- $labels := include "stayput.labels" . | fromYaml -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "stayput.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.metrics.port }}, targetPort: http}
{{- with .Values.metrics }}
{{- if .serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge dict $labels .serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "stayput.selector" $ | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ .serviceMonitor.interval }}}
{{- end }}
{{- if .rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge dict $labels .rules.labels | toYaml | nindent 4 }}
spec: {{- $.Files.Get "files/alerts.yaml" | replace "NAMESPACE" $.Release.Namespace | replace "SHARDS" (len $.Values.shards | add1 | toString) | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge dict $labels .dashboard.labels | toYaml | nindent 4 }}
data:
  stayput.json: {{ $.Files.Get "files/dashboard.json" | quote }}
{{- end }}
{{- end }}
