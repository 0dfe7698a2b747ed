apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: shop
  namespace: default
spec:
  instances: 1
  storage:
    size: 1Gi
