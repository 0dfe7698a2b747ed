{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicas) 1) -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: operator-manager
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "operator-manager.selector" . | nindent 6 }}
{{- end }}
