{{- if not .Values.priorityClassName -}}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: operator-manager
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
description: For the operator manager, which repairs the operators that workloads depend on.
value: 1000000000
{{- end }}
