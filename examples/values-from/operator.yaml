# Later entries win over earlier ones, and spec.values over all. An edit to the ConfigMap or the Secret upgrades the release.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cert-manager-values
  namespace: default
data:
  values.yaml: |
    replicaCount: 2
    crds:
      enabled: true
---
apiVersion: v1
kind: Secret
metadata:
  name: cert-manager-proxy
  namespace: default
stringData:
  values.yaml: |
    https_proxy: http://cert-manager:change-me@proxy.example.com:3128
    no_proxy: 10.0.0.0/8,.svc,.cluster.local
---
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: cert-manager
spec:
  chartURL: https://charts.jetstack.io
  chart: cert-manager
  version: "v1.21.1"
  namespace: cert-manager
  deletionPolicy: Protect
  valuesFrom:
    - {kind: ConfigMap, name: cert-manager-values, namespace: default}
    - {kind: Secret, name: cert-manager-proxy, namespace: default}
  values:
    webhook:
      replicaCount: 2
