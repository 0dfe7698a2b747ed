apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: cloudnative-pg
spec:
  chartURL: https://github.com/cloudnative-pg/charts/releases/download/cloudnative-pg-v0.29.0/cloudnative-pg-0.29.0.tgz
  namespace: cnpg-system
  # Deleting this Operator waits for as long as a database exists, and never deletes one.
  deletionPolicy: Protect
