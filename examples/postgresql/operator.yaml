apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: cloudnative-pg
spec:
  chartURL: https://cloudnative-pg.github.io/charts
  chart: cloudnative-pg
  version: "0.29.0"
  namespace: cnpg-system
  # Deleting this Operator waits for as long as a database exists, and never deletes one.
  deletionPolicy: Protect
