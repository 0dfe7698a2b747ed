{{- $labels := include "operator-manager.labels" . | fromYaml }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: operator-manager
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge dict (.labels | default dict) $labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "operator-manager.selector" $ | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}
{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: operator-manager
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge dict (.labels | default dict) $labels | toYaml | nindent 4 }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: operator-manager-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge dict (.labels | default dict) $labels | toYaml | nindent 4 }}
data:
  operator-manager.json: {{ $.Files.Get "files/dashboard.json" | quote }}
{{- end }}
{{- end }}
