# The order does not matter: an Operator whose chart needs another's kinds waits for them, with the reason MissingAPI.
apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: mariadb-operator
spec:
  chartURL: https://github.com/mariadb-operator/mariadb-operator/releases/download/mariadb-operator-26.6.0/mariadb-operator-26.6.0.tgz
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
  chartURL: https://charts.jetstack.io/charts/cert-manager-v1.21.1.tgz
  namespace: cert-manager
  deletionPolicy: Protect
  values:
    crds: {enabled: true}
