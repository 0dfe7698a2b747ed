apiVersion: v1
kind: Service
metadata:
  name: operator-manager
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
    app.kubernetes.io/component: manager
spec:
  selector: {{- include "operator-manager.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics, protocol: TCP}
