apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: operator-manager-viewer
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
rules:
  - apiGroups: [operatorcontroller.kubeplus]
    resources: [operators, operators/status]
    verbs: [get, list, watch]
---
# Whoever may write an Operator is a cluster admin, so this is not aggregated into "edit" or "admin".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: operator-manager-editor
  labels: {{- include "operator-manager.labels" . | nindent 4 }}
rules:
  - apiGroups: [operatorcontroller.kubeplus]
    resources: [operators]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [operatorcontroller.kubeplus]
    resources: [operators/status]
    verbs: [get]
