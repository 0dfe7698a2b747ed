apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: cert-manager
spec:
  chartURL: https://charts.jetstack.io/charts/cert-manager-v1.21.1.tgz
  namespace: cert-manager
  # Deleting this Operator waits for as long as an Issuer or a Certificate exists.
  deletionPolicy: Protect
  values:
    crds:
      enabled: true
