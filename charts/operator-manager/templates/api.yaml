{{- if .Values.api.enabled -}}
apiVersion: v1
kind: Service
metadata:
  name: operator-manager-api
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
spec:
  selector: {{- include "operator-manager.selector" . | nindent 4 }}
  ports:
    - {name: api, port: 443, targetPort: api, protocol: TCP}
---
# The manager makes the ClusterRole of its Service's name the owner of the APIService, which therefore goes with it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: operator-manager-api
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
rules:
  - apiGroups: [kubeplus.cloudark.io]
    resources: [explain, composition, history]
    verbs: [get, list]
---
# Anyone may ask. The answers hold only what the caller may read.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: operator-manager-api
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operator-manager-api}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
