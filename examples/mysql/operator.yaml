apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: mariadb-operator
spec:
  chartURL: https://mariadb-operator.github.io/mariadb-operator
  chart: mariadb-operator
  version: "26.6.0"
  namespace: mariadb-system
  # Deleting this Operator waits for as long as a database exists, and never deletes one.
  deletionPolicy: Protect
  values:
    # Protect looks at the instances of the Operator's own CRDs, so this chart must bring them.
    crds:
      enabled: true
