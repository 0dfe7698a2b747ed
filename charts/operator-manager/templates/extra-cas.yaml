{{- if .Values.extraCAs.pem -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: operator-manager-extra-cas
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
data:
  from-values.crt: {{ quote .Values.extraCAs.pem }}
{{- end }}
