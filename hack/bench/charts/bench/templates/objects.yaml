{{- define "bench.metadata" -}}
metadata:
  name: {{ .Release.Name }}
  labels:
    bench.test/version: {{ .Chart.Version | quote }}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
{{ include "bench.metadata" . }}
---
apiVersion: v1
kind: ConfigMap
{{ include "bench.metadata" . }}
data:
  version: {{ .Chart.Version | quote }}
---
apiVersion: v1
kind: Secret
{{ include "bench.metadata" . }}
data:
  token: {{ .Chart.Version | b64enc | quote }}
---
apiVersion: v1
kind: Service
{{ include "bench.metadata" . }}
spec:
  selector:
    app: {{ .Release.Name }}
  ports:
    - port: 8080
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "bench.metadata" . }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "bench.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name }}
    namespace: {{ .Release.Namespace }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "bench.metadata" . }}
spec:
  replicas: 0
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
        - name: main
          image: bench:{{ .Chart.Version }}
