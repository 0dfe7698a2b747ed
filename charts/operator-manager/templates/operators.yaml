{{- range $name, $spec := .Values.operators }}
{{- if $spec }}
---
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: {{ quote $name }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- end }}
