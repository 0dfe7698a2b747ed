# The order does not matter: an Operator whose chart needs another's kinds waits for them, with the reason MissingAPI.
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: mariadb-operator
spec:
  chartURL: https://mariadb-operator.github.io/mariadb-operator
  chart: mariadb-operator
  version: "26.6.0"
  namespace: mariadb-system
  deletionPolicy: Protect
  values:
    crds: {enabled: true}
    webhook:
      cert:
        certManager: {enabled: true}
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
  values:
    crds: {enabled: true}
