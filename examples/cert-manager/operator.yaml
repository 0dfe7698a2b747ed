apiVersion: operatorcontroller.kubeplus/v1
kind: Operator
metadata:
  name: cert-manager
spec:
  chartURL: https://charts.jetstack.io
  chart: cert-manager
  version: "v1.21.1"
  namespace: cert-manager
  # Deleting this Operator waits for as long as an Issuer or a Certificate exists.
  deletionPolicy: Protect
  values:
    crds:
      enabled: true
